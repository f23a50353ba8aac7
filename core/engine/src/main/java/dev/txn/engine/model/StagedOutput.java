package dev.txn.engine.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.output.Keying;
import dev.txn.api.output.ResultColumn;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The result of one output's query.
 *
 * @param digest of the rows, whatever their order
 * @param files none if there are no rows
 * @param keying what the rows were merged by; null if they were not
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record StagedOutput(
    String name,
    long rows,
    String digest,
    List<StagedFile> files,
    List<ResultColumn> columns,
    @Nullable Keying keying) {
  public StagedOutput {
    columns = requireNonNullElse(columns, List.of());
  }

  /** Some of these rows. */
  public StagedOutput part(long partRows, String partDigest, List<StagedFile> partFiles) {
    return new StagedOutput(name, partRows, partDigest, partFiles, columns, keying);
  }

  public boolean hasSameRowsAs(StagedOutput other) {
    return digest.equals(other.digest)
        && Objects.equals(keying, other.keying)
        && hasSameTypesAs(other);
  }

  /**
   * The digest is of the rows' text, which is the same for a date and for the varchar that spells
   * it.
   */
  public boolean hasSameTypesAs(StagedOutput other) {
    return rows == 0
        || columns.isEmpty()
        || other.columns.isEmpty()
        || columns.equals(other.columns);
  }
}
