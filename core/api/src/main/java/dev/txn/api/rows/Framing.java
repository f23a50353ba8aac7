package dev.txn.api.rows;

import java.io.IOException;
import java.io.InputStream;

/** Where one growing input can be cut, so that its records are the same however it is cut. */
public interface Framing {
  /** A stretch of the input, and the line ends in it. */
  record Extent(long bytes, long lines) {
    public static final Extent NONE = new Extent(0, 0);
  }

  /** What may still come after the last byte. */
  enum Growth {
    /** Anything. */
    GROWING,
    /** More records, or the rest of an unfinished line; but no more lines of the last record. */
    RESTING,
    /** Nothing, so what is unfinished is a record. */
    ENDED
  }

  /** What every slice needs in front of it, such as a header. */
  default Extent preamble() {
    return Extent.NONE;
  }

  /**
   * Whether a line end does not yet end a record, so that the last one waits for {@link
   * Growth#RESTING}.
   */
  default boolean holdsBackLastRecord() {
    return false;
  }

  /**
   * Measures complete records, up to the first border at or past {@code goal} bytes, or else up to
   * the last border.
   *
   * @param input from a border at or after the preamble's end. It may be read further than is
   *     measured
   */
  Extent measure(InputStream input, long goal, Growth growth) throws IOException;
}
