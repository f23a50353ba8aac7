package dev.txn.plugins.s3.source;

import dev.txn.plugins.files.source.Glob;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Selects the objects to read, with the same wildcards as for files. Without wildcards, it matches
 * the object of that name and all objects below it.
 */
public final class KeyGlob {
  /** What every match starts with. */
  private final S3Address prefix;

  /** The folder that the wildcards start in. */
  private final S3Address base;

  private final Glob relativeGlob;
  private final boolean hasWildcards;

  private KeyGlob(S3Address whole) {
    String literal = whole.key().split("[*?\\[{]", 2)[0];
    prefix = whole.withKey(literal);
    hasWildcards = literal.length() < whole.key().length();
    base =
        hasWildcards
            ? whole.withKey(literal.substring(0, literal.lastIndexOf('/') + 1))
            : whole.asFolder();
    relativeGlob = Glob.parse(hasWildcards ? whole.key().substring(base.key().length()) : "**");
  }

  public static KeyGlob parse(String text) {
    return new KeyGlob(S3Address.parse(text));
  }

  S3Address base() {
    return base;
  }

  /**
   * The object's key relative to the base. For an object that the glob names exactly, the last part
   * of its key.
   */
  String relativeKey(S3Address object) {
    return object
        .key()
        .substring(
            object.key().startsWith(base.key())
                ? base.key().length()
                : object.key().lastIndexOf('/') + 1);
  }

  boolean namesStreams() {
    return relativeGlob.namesStreams();
  }

  /** The stream of an object that the glob covers; null if the glob names no streams. */
  @Nullable String streamOf(S3Address object) {
    return relativeGlob.streamOf(relativeKey(object)).orElse(null);
  }

  boolean covers(S3Address object) {
    String key = object.key();
    return object.bucket().equals(prefix.bucket())
        && !key.endsWith("/")
        && ((!hasWildcards && key.equals(prefix.key()))
            || (key.startsWith(base.key())
                && relativeGlob.matches(key.substring(base.key().length()))));
  }

  /** The matches, in name order. */
  List<ObjectList.Entry> find(S3Requests requests) {
    List<ObjectList.Entry> found = new ArrayList<>();
    requests.list(
        prefix,
        relativeGlob.toString().contains("/") || relativeGlob.toString().contains("**"),
        object -> {
          S3Address address = prefix.withKey(object.key());
          if (covers(address)) {
            found.add(
                new ObjectList.Entry(
                    address.toString(), object.size(), object.eTag(), streamOf(address)));
          }
        });
    found.sort(Comparator.comparing(ObjectList.Entry::name));
    return found;
  }
}
