package dev.txn.engine.process.local;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sees the input that a {@link ColumnSampler} reads, and decides when it has read enough. */
public interface SampleListener {
  /**
   * One record of the sample.
   *
   * @param fields the beginning of each field that no column names, as it is written; empty for
   *     NULL
   * @param defect why the record is bad; null if it is good
   * @param raw the beginning of a bad record; empty for a good one
   */
  record Sampled(
      String source, long line, Map<String, String> fields, @Nullable String defect, String raw) {}

  /** Takes the first bytes of an input, before its records. */
  void head(String source, byte[] bytes);

  /** Takes a record, and returns whether to read on. */
  boolean accept(Sampled record);
}
