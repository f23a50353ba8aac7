package dev.txn.plugins.files.source;

import dev.txn.api.settings.NameFilter;
import dev.txn.api.settings.SettingException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The settings that sort files into streams, which folders, logs and buckets share. */
public interface FileStreamSettings {
  String STREAMS_DOC =
      "With `{stream}` in `path`: the streams to read, as names or globs. `!NAME` leaves one out.";

  /** Whether {@code path} has <code>{stream}</code>. */
  boolean namesStreams();

  @Nullable List<String> streams();

  /** Whether the user leaves the stream out. Null stands for the stream that has no name. */
  default boolean leavesOut(@Nullable String stream) {
    List<String> filter = streams();
    return stream != null && filter != null && !new NameFilter(filter).accepts(stream);
  }

  /**
   * Rejects settings that contradict each other. The constructors of the settings records call
   * this.
   */
  static void requireConsistent(
      boolean namesStreams, @Nullable List<String> streams, @Nullable Glob members) {
    if (streams != null && !namesStreams) {
      throw new SettingException(
          "streams",
          "\"streams\" needs {stream} in \"path\"",
          "write the path as in in/{stream}/*.csv");
    } else if (members != null && members.namesStreams()) {
      throw new SettingException(
          "members",
          "{stream} cannot stand in \"members\", since all of a zip belongs to one stream",
          "put it in \"path\", and unpack a zip that holds several tables");
    }
  }
}
