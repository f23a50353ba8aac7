package dev.txn.api.rows;

import java.io.IOException;
import java.io.InputStream;

/**
 * Finds the record boundaries at which a growing input can be split, so that every split gives the
 * same records.
 */
public interface Framing {
  /** The length of a stretch of the input, in bytes and in line ends. */
  record Extent(long bytes, long lines) {
    public static final Extent NONE = new Extent(0, 0);
  }

  /** What may still come after the last byte. */
  enum Growth {
    /** Any bytes may follow. */
    GROWING,
    /**
     * More records may follow, or the rest of an unfinished line, but no more lines of the last
     * record.
     */
    RESTING,
    /** Nothing follows, so an unfinished record counts as complete. */
    ENDED
  }

  /** What every slice needs in front of it, such as a header. */
  default Extent preamble() {
    return Extent.NONE;
  }

  /**
   * Whether a record may continue past a line end, so that the last record waits for {@link
   * Growth#RESTING}.
   */
  default boolean holdsBackLastRecord() {
    return false;
  }

  /**
   * The bytes of a line feed. The input consists of units of this length, from its first byte on.
   */
  default byte[] lineFeed() {
    return new byte[] {'\n'};
  }

  /**
   * Measures complete records, up to the first record boundary at or past {@code goal} bytes, or
   * else up to the last boundary.
   *
   * @param input starts at a boundary at or after the preamble's end. It may be read further than
   *     is measured. It should support {@link InputStream#mark}, or a framing that reads it twice
   *     holds it in memory
   */
  Extent measure(InputStream input, long goal, Growth growth) throws IOException;
}
