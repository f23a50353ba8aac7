package dev.txn.plugins.process.singer;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * What one transaction tells the next about each stream of a tap. It is stored as the cursor's
 * note, so its encoding is a disk format: a JSON object from each stream's name to its {@code
 * hashes} and {@code child}.
 *
 * @param unnamedHashes the note of a pipeline that had no named streams
 */
record StreamNotes(Map<String, Note> byStream, @Nullable String unnamedHashes) {
  /**
   * The note on one stream.
   *
   * @param hashes its encoded {@link RecentRecordHashes}
   * @param isChild whether its records have come among those of an incremental stream
   */
  record Note(@Nullable String hashes, boolean isChild) {}

  static StreamNotes decode(@Nullable String text) {
    if (text == null || !text.startsWith("{")) {
      return new StreamNotes(Map.of(), text);
    }
    Map<String, Note> notes = new TreeMap<>();
    TapMessage.JSON
        .readTree(text)
        .forEachEntry(
            (name, note) ->
                notes.put(
                    name,
                    new Note(
                        note.path("hashes").stringValueOpt().orElse(null),
                        note.path("child").asBoolean(false))));
    return new StreamNotes(notes, null);
  }

  static String encode(Map<String, Note> notes) {
    ObjectNode json = TapMessage.JSON.createObjectNode();
    new TreeMap<>(notes)
        .forEach(
            (name, note) ->
                json.putObject(name).put("hashes", note.hashes()).put("child", note.isChild()));
    return json.toString();
  }

  Note of(String stream) {
    return byStream.getOrDefault(stream, new Note(unnamedHashes, false));
  }

  @Nullable String hashesOf(String stream) {
    return of(stream).hashes();
  }
}
