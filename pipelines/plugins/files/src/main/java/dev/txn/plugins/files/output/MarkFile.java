package dev.txn.plugins.files.output;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/**
 * The content of an output folder's mark file: the mark, and the deletions, moves and renames that
 * publish its rows. Replacing this file commits a delivery.
 *
 * <p>It is read and written token by token, since starting Jackson's mapper would add a sixth to
 * the time of a short run.
 */
record MarkFile(
    Mark mark, List<Rename> renames, List<String> deletions, List<FileChanges.Move> moves) {
  /** Only a mark that has moves gets this format, which 0.1.0 refuses. */
  private static final int FORMAT_WITH_MOVES = 2;

  private static final JsonFactory JSON = new JsonFactory();

  /** A rename from a name in the hidden folder to a name in the destination. */
  record Rename(String from, String to, boolean replaces) {}

  /** Parses a mark file. {@code place} names the file in error messages. */
  static MarkFile parse(byte[] json, String place) {
    Map<String, String> values = new HashMap<>();
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), json)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if ((token.isScalarValue() && token != JsonToken.VALUE_NULL)
            || token == JsonToken.END_ARRAY) {
          values.put(parser.streamReadContext().pathAsPointer().toString(), parser.getString());
        }
      }
      int format = Integer.parseInt(required(values, "/format"));
      Mark.requireKnownFormat(place, format, FORMAT_WITH_MOVES);
      require(
          format == (values.containsKey("/moves") ? FORMAT_WITH_MOVES : 1)
              && values.containsKey("/renames")
              && values.containsKey("/deletions"));
      return of(values);
    } catch (JacksonException | IllegalArgumentException e) {
      throw new TxnException(
          ErrorCode.MARK_DAMAGED,
          "the mark " + place + " is damaged",
          "restore it from a backup, or delete it and run txn adopt",
          e);
    }
  }

  byte[] bytes() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
      out.writeStartObject().writeNumberProperty("format", moves.isEmpty() ? 1 : FORMAT_WITH_MOVES);
      out.writeObjectPropertyStart("mark")
          .writeStringProperty("pipeline", mark.pipeline().toString())
          .writeNumberProperty("highest_txid", mark.highestTxid())
          .writeStringProperty("delivery", mark.delivery().toString())
          .writeEndObject();
      out.writeArrayPropertyStart("renames");
      for (Rename rename : renames) {
        out.writeStartObject()
            .writeStringProperty("from", rename.from())
            .writeStringProperty("to", rename.to())
            .writeBooleanProperty("replaces", rename.replaces())
            .writeEndObject();
      }
      out.writeEndArray().writeArrayPropertyStart("deletions");
      deletions.forEach(out::writeString);
      if (!moves.isEmpty()) {
        out.writeEndArray().writeArrayPropertyStart("moves");
        for (FileChanges.Move move : moves) {
          out.writeStartObject()
              .writeStringProperty("from", move.from())
              .writeStringProperty("to", move.to())
              .writeEndObject();
        }
      }
      out.writeEndArray().writeEndObject().writeRaw('\n');
    }
    return bytes.toByteArray();
  }

  private static MarkFile of(Map<String, String> values) {
    List<Rename> renames = new ArrayList<>();
    List<String> deletions = new ArrayList<>();
    for (String at = "/renames/0";
        values.containsKey(at + "/from");
        at = "/renames/" + renames.size()) {
      renames.add(
          new Rename(
              requireInsideFolder(required(values, at + "/from")),
              requireInsideFolder(required(values, at + "/to")),
              Boolean.parseBoolean(required(values, at + "/replaces"))));
    }
    for (String at = "/deletions/0";
        values.containsKey(at);
        at = "/deletions/" + deletions.size()) {
      deletions.add(requireInsideFolder(required(values, at)));
    }
    List<FileChanges.Move> moves = new ArrayList<>();
    for (String at = "/moves/0"; values.containsKey(at + "/from"); at = "/moves/" + moves.size()) {
      moves.add(
          new FileChanges.Move(
              requireInsideFolder(required(values, at + "/from")),
              requireInsideFolder(required(values, at + "/to"))));
    }
    // An entry that lacks its first field must not pass for the end of the list.
    require(
        values.keySet().stream().filter(key -> key.startsWith("/renames/")).count()
            == 3L * renames.size());
    require(
        values.keySet().stream().filter(key -> key.startsWith("/moves/")).count()
            == 2L * moves.size());
    return new MarkFile(
        new Mark(
            UUID.fromString(required(values, "/mark/pipeline")),
            Long.parseLong(required(values, "/mark/highest_txid")),
            UUID.fromString(required(values, "/mark/delivery"))),
        renames,
        deletions,
        moves);
  }

  private static String required(Map<String, String> values, String pointer) {
    return Optional.ofNullable(values.get(pointer)).orElseThrow(IllegalArgumentException::new);
  }

  private static String requireInsideFolder(String name) {
    require(
        !name.startsWith("/")
            && !List.of(name.split("/", -1)).contains("..")
            && name.indexOf(0) < 0);
    return name;
  }

  private static void require(boolean isSound) {
    if (!isSound) {
      throw new IllegalArgumentException();
    }
  }
}
