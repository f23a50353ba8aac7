package dev.txn.engine.pipeline;

/** A line and a column of the pipeline file, both counted from 1. */
public record FilePosition(int line, int column) {
  public static final FilePosition START = new FilePosition(1, 1);
}
