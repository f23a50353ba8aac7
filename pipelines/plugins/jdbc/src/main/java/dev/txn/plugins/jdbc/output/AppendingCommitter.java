package dev.txn.plugins.jdbc.output;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.ReplacingCommitter;
import dev.txn.api.output.RowFile;
import dev.txn.plugins.jdbc.sql.Dialect;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Appends each transaction's rows to a table. If the table has the column {@code _txid}, a
 * transaction's rows can also be read back and replaced.
 */
final class AppendingCommitter extends TableCommitter implements ReplacingCommitter {
  AppendingCommitter(JdbcCommitterFactory.Settings settings, CommitterContext context) {
    super(settings, context);
  }

  @Override
  public void commit(Delivery delivery) {
    append(delivery, false);
  }

  @Override
  public void replace(Delivery delivery) {
    append(delivery, true);
  }

  @Override
  public boolean tellsTransactionsApart() {
    return target.describe().map(columns -> quotedTxidColumn(columns).isPresent()).orElse(true);
  }

  @Override
  public boolean convertsValues() {
    return true;
  }

  @Override
  public Set<Long> heldTxids() {
    return target
        .describe()
        .flatMap(this::quotedTxidColumn)
        .flatMap(
            column ->
                txidOffset()
                    .map(
                        offset ->
                            database
                                .transaction(
                                    () ->
                                        database.query(
                                            "select distinct "
                                                + column
                                                + " from "
                                                + target.quotedName()
                                                + " where "
                                                + slotCondition(column, offset)))
                                .stream()
                                .map(row -> Long.parseLong(row.get(0)) - offset)
                                .collect(Collectors.toSet())))
        .orElse(Set.of());
  }

  @Override
  public List<RowFile> readBack(long txid, Path scratchFolder) {
    List<TableColumn> columns = target.describe().orElse(List.of());
    Optional<Long> offset = txidOffset();
    if (offset.isEmpty() || quotedTxidColumn(columns).isEmpty()) {
      return List.of();
    }
    Dialect dialect = database.dialect();
    Path file = scratchFolder.resolve("rows.csv");
    String query =
        "select "
            + columns.stream()
                .map(
                    column ->
                        database.types().selectExpression(dialect.quote(column.name()), column))
                .collect(joining(", "))
            + " from "
            + target.quotedName()
            + " where "
            + quotedTxidColumn(columns).orElseThrow()
            + " = "
            + (offset.get() + txid);
    return database.transaction(() -> exportCsv(query, columns, file))
        ? List.of(new RowFile(file, Encoding.CSV))
        : List.of();
  }

  private void append(Delivery delivery, boolean replacing) {
    List<TableColumn> columns = prepareTables(delivery);
    deliver(
        delivery,
        offset -> {
          if (replacing && !columns.isEmpty()) {
            database.catalog().requireDeliverable(target.name(), false);
            database.catalog().allowDeletes(target.name());
            database.execute(
                "delete from "
                    + target.quotedName()
                    + " where "
                    + quotedTxidColumn(columns)
                        .orElseThrow(
                            () ->
                                new TxnException(
                                    ErrorCode.TABLE_MISMATCH,
                                    "the table "
                                        + target.name()
                                        + " has lost its column "
                                        + TargetTable.TXID))
                    + " = "
                    + (offset + delivery.txid()));
          }
          if (delivery.rows().count() > 0) {
            RowLoader loader =
                new RowLoader(
                    database, delivery.rows().columns(), columns, null, offset + delivery.txid());
            List<String> names =
                loader.columns().stream()
                    .map(column -> database.dialect().quote(column.name()))
                    .toList();
            loader.load(delivery.rows(), rows -> loader.insert(target.quotedName(), names, rows));
          }
        });
  }

  /** Writes the query's result to a CSV file, and returns whether it had any row. */
  private boolean exportCsv(String query, List<TableColumn> columns, Path file)
      throws SQLException, IOException {
    boolean hasRows = false;
    try (PreparedStatement statement = database.prepare(query);
        ResultSet rows = statement.executeQuery();
        OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
      List<@Nullable String> values =
          new ArrayList<>(columns.stream().map(TableColumn::name).toList());
      out.write(StagedCsv.encodeRecord(values));
      out.write('\n');
      while (rows.next()) {
        for (int i = 0; i < columns.size(); i++) {
          values.set(i, database.types().read(rows, i + 1, columns.get(i)));
        }
        out.write(StagedCsv.encodeRecord(values));
        out.write('\n');
        hasRows = true;
      }
    }
    return hasRows;
  }

  private Optional<String> quotedTxidColumn(List<TableColumn> columns) {
    return TableColumn.find(TargetTable.TXID, columns)
        .map(column -> database.dialect().quote(column.name()));
  }
}
