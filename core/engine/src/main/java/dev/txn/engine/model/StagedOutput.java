package dev.txn.engine.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.output.Keying;
import dev.txn.api.output.ResultColumn;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Describes the staged result of one output's query.
 *
 * @param digest the digest of the rows, independent of their order
 * @param files empty if there are no rows
 * @param keying the key and the rules by which the rows were merged; null if they were not merged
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

  /** Describes a subset of the rows, with the same name, columns and keying. */
  public StagedOutput subset(long partRows, String partDigest, List<StagedFile> partFiles) {
    return new StagedOutput(name, partRows, partDigest, partFiles, columns, keying);
  }

  public boolean hasSameRowsAs(StagedOutput other) {
    return digest.equals(other.digest)
        && Objects.equals(keying, other.keying)
        && hasSameTypesAs(other);
  }

  /**
   * Compares the column types, which the digest cannot do: it covers the rows' text, and a date has
   * the same text as the varchar that spells it.
   */
  public boolean hasSameTypesAs(StagedOutput other) {
    return rows == 0
        || columns.isEmpty()
        || other.columns.isEmpty()
        || columns.equals(other.columns);
  }
}
