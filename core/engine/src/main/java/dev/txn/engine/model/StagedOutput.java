package dev.txn.engine.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.output.Effect;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.output.ResultColumn;
import dev.txn.engine.sql.files.RowDigest;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Describes the staged result of one output's query.
 *
 * @param digest the digest of the rows, independent of their order
 * @param files empty if there are no rows
 * @param keying the key and the rules by which the rows were merged; null if they were not merged
 * @param effect null for {@link Effect#PLAIN}
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record StagedOutput(
    String name,
    long rows,
    String digest,
    List<StagedFile> files,
    List<ResultColumn> columns,
    @Nullable Keying keying,
    @Nullable Effect effect) {
  public StagedOutput {
    columns = requireNonNullElse(columns, List.of());
    effect = Effect.PLAIN.equals(effect) ? null : effect;
  }

  /** Describes rows that are only added or merged. */
  public StagedOutput(
      String name,
      long rows,
      String digest,
      List<StagedFile> files,
      List<ResultColumn> columns,
      @Nullable Keying keying) {
    this(name, rows, digest, files, columns, keying, null);
  }

  public StagedOutput withName(String other) {
    return new StagedOutput(other, rows, digest, files, columns, keying, effect);
  }

  public StagedOutput withFiles(List<StagedFile> others) {
    return new StagedOutput(name, rows, digest, others, columns, keying, effect);
  }

  /** The same output, with no rows and no effect. */
  public StagedOutput emptied() {
    return new StagedOutput(name, 0, RowDigest.NO_ROWS.text(), List.of(), storedColumns(), keying);
  }

  /** The columns that the output stores, which leaves out {@link Effect#OP_COLUMN}. */
  public List<ResultColumn> storedColumns() {
    return effect == null || !effect.hasOps()
        ? columns
        : columns.stream().filter(column -> !column.name().equals(Effect.OP_COLUMN)).toList();
  }

  /** Whether the output's content depends on the order in which it gets such rows. */
  public boolean dependsOnOrder() {
    return effect != null
        || (keying != null
            && columns.stream()
                .map(ResultColumn::name)
                .anyMatch(
                    column ->
                        !keying.isKey(column)
                            && Set.of(Merge.FIRST, Merge.LAST).contains(keying.ruleOf(column))));
  }

  /** Whether the rows take the place of all that the output holds. */
  public boolean replacesAll() {
    return effect != null && effect.extent() == Effect.Extent.ALL;
  }

  /**
   * Whether a delivery may change the output's rows, as a complete batch does even if it is empty.
   */
  public boolean changesRows() {
    return rows > 0 || replacesAll();
  }

  /**
   * Describes a subset of the rows, with the same name, columns and keying, which is only added.
   */
  public StagedOutput subset(long partRows, String partDigest, List<StagedFile> partFiles) {
    return new StagedOutput(name, partRows, partDigest, partFiles, columns, keying);
  }

  public boolean hasSameRowsAs(StagedOutput other) {
    return digest.equals(other.digest)
        && Objects.equals(keying, other.keying)
        && Objects.equals(effect, other.effect)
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
