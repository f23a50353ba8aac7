package dev.txn.engine.model;

import dev.txn.api.output.Mark;
import java.util.UUID;

/**
 * Writes into a mark's random id whether a run made it, and under which revision of the log. So a
 * restored log can tell whether only runs have followed its backup, or a repair too.
 */
public final class MarkOrigin {
  /** The UUID version for an own layout. The marks of 0.1.0 have version 4. */
  private static final int VERSION = 8;

  private static final int REPAIR = 1;

  private MarkOrigin() {}

  public static UUID ofRun(UUID random, String revision) {
    return with(random, originOf(revision));
  }

  public static UUID ofRepair(UUID random) {
    return with(random, REPAIR);
  }

  /** Whether the mark is known to come from a repair, or from a run after another revision. */
  public static boolean isOutside(String revision, Mark mark) {
    UUID id = mark.delivery();
    return id.version() == VERSION
        && (int) (id.getMostSignificantBits() >> Integer.SIZE) != originOf(revision);
  }

  /** Java specifies the hash of a string, so it is the same in every version. */
  private static int originOf(String revision) {
    return ("run " + revision).hashCode();
  }

  private static UUID with(UUID random, int origin) {
    long rest = (random.getMostSignificantBits() & 0xFFFF_0FFFL) | (VERSION << 12);
    return new UUID(((long) origin << Integer.SIZE) | rest, random.getLeastSignificantBits());
  }
}
