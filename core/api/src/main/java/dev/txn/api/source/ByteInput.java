package dev.txn.api.source;

import dev.txn.api.rows.Column;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.OptionalLong;

/** Bytes that hold whole records: a file, a program's output, the body of a response. */
public interface ByteInput {
  /** What messages and rejects call the input. It is stored, so it holds no secret. */
  String name();

  /** Opens the bytes. If they end too soon, the stream throws instead of reporting its end. */
  InputStream open() throws IOException;

  /**
   * The types that the source has given for its fields, which then need no guess. The engine calls
   * this after it has read the bytes.
   */
  default List<Column> columns() {
    return List.of();
  }

  /**
   * For a slice of a larger input: how many of that input's lines are left out before its records.
   */
  default OptionalLong linesLeftOut() {
    return OptionalLong.empty();
  }
}
