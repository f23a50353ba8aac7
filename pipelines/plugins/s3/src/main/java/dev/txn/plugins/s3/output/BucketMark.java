package dev.txn.plugins.s3.output;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import dev.txn.plugins.files.output.FileChanges;
import dev.txn.plugins.files.output.OutputNames;
import dev.txn.plugins.s3.client.S3Address;
import dev.txn.plugins.s3.client.S3Requests;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * The content of an S3 output's mark object: the mark, and the deletions, moves and uploads that
 * have yet to publish its rows. Replacing this object commits a delivery.
 *
 * @param witness the id of an upload with no parts, which was started before {@code uploads} under
 *     the name of the first of them; or empty. While the store still has the witness, no lifecycle
 *     rule has aborted the uploads
 */
public record BucketMark(
    int format,
    Mark mark,
    List<Upload> uploads,
    List<String> deletions,
    String witness,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<FileChanges.Move> moves) {
  /** Only a mark that has moves gets this format, which 0.1.0 refuses. */
  private static final int FORMAT_WITH_MOVES = 2;

  private static final JsonMapper JSON =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .enable(MapperFeature.INFER_RECORD_GETTERS_FROM_COMPONENTS_ONLY)
          .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
          .build();

  /**
   * A multipart upload whose parts are all sent. {@code parts} holds their ETags, and {@code name}
   * is relative to the prefix.
   */
  record Upload(String name, String id, List<String> parts, boolean replaces) {}

  BucketMark(
      Mark mark,
      List<Upload> uploads,
      List<String> deletions,
      String witness,
      List<FileChanges.Move> moves) {
    this(moves.isEmpty() ? 1 : FORMAT_WITH_MOVES, mark, uploads, deletions, witness, moves);
  }

  public static S3Address addressIn(S3Address folder, OutputNames names) {
    return folder.append(names.hiddenFolder() + "/mark");
  }

  /**
   * Whether the object has the name of a pipeline's output file, and that pipeline's mark is beside
   * it. The object itself need not exist.
   */
  public static boolean existsFor(S3Address object, S3Requests requests) {
    return OutputNames.possibleMarks(object.key()).stream()
        .anyMatch(key -> requests.head(object.withKey(key)).isPresent());
  }

  static BucketMark parse(byte[] json, S3Address place, OutputNames names) {
    try {
      JsonNode tree = JSON.readTree(json);
      int format = tree.path("format").asInt(0);
      Mark.requireKnownFormat(place.toString(), format, FORMAT_WITH_MOVES);
      if (tree instanceof ObjectNode fields && format == 1) {
        fields.putArray("moves");
      }
      if (tree instanceof ObjectNode fields && !fields.has("witness")) {
        // Version 0.1.0 wrote no witness.
        fields.put("witness", "");
      }
      BucketMark read = format >= 1 ? JSON.treeToValue(tree, BucketMark.class) : null;
      if (read == null
          || !Stream.concat(read.deletions().stream(), read.uploads().stream().map(Upload::name))
              .allMatch(name -> name != null && names.visibleNameOf(name).isPresent())
          || !read.moves().stream().allMatch(move -> move != null && isOfOneFile(move, names))) {
        throw damaged(place, null);
      }
      return read;
    } catch (JacksonException e) {
      throw damaged(place, e);
    }
  }

  List<String> uploadNames() {
    return uploads.stream().map(Upload::name).toList();
  }

  BucketMark withUpload(Upload other) {
    return new BucketMark(
        mark,
        uploads.stream().map(each -> each.name().equals(other.name()) ? other : each).toList(),
        deletions,
        witness,
        moves);
  }

  boolean isCarriedOut() {
    return uploads.isEmpty() && deletions.isEmpty() && moves.isEmpty();
  }

  byte[] bytes() {
    return JSON.writeValueAsBytes(this);
  }

  private static boolean isOfOneFile(FileChanges.Move move, OutputNames names) {
    Optional<String> name = names.visibleNameOf(move.from());
    return name.isPresent()
        && name.equals(names.visibleNameOf(move.to()))
        && !move.from().equals(move.to());
  }

  private static TxnException damaged(S3Address place, @Nullable Exception cause) {
    return new TxnException(
        ErrorCode.MARK_DAMAGED,
        "the mark " + place + " is damaged",
        "restore an earlier version of it, or delete it and run txn adopt",
        cause);
  }
}
