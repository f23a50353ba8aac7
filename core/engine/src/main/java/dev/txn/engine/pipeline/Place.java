package dev.txn.engine.pipeline;

/** A line and a column of the pipeline file, from 1. */
public record Place(int line, int column) {
  public static final Place START = new Place(1, 1);
}
