package dev.txn.api.settings;

/** Tells an address such as {@code s3://bucket/prefix} from a local path. */
public final class Schemes {
  private Schemes() {}

  /** What comes before {@code ://}; empty for a local path. */
  public static String of(String path) {
    String before = path.substring(0, Math.max(0, path.indexOf("://")));
    return before.chars().allMatch(Character::isLetterOrDigit) ? before : "";
  }

  /**
   * Throws unless the path is local. Call it from the {@code parse} method of a setting that takes
   * only local paths.
   */
  public static void requireLocal(String path) {
    if (!of(path).isEmpty()) {
      throw new IllegalArgumentException(
          "a local path. Only the coordinator and the output \"files\" also take s3://");
    }
  }
}
