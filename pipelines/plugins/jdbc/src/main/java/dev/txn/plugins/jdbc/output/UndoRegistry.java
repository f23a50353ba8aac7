package dev.txn.plugins.jdbc.output;

import dev.txn.plugins.jdbc.sql.JdbcConnection;
import java.sql.SQLException;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/**
 * Keeps one target's entries in the table {@code txn_undo}, which lists the transactions that can
 * be undone, each with its {@link UndoTable}. A keyed delivery flags the entries of other pipelines
 * as spoiled, since restoring their before-images would wipe out the delivered rows.
 */
record UndoRegistry(TargetTable target, SchemaCache schema) {
  static final String NAME = "txn_undo";

  /** A row of the registry. {@code txid} includes the pipeline's offset. */
  record Entry(long txid, UndoTable undoTable, boolean isSpoiled) {}

  /** Call it outside a database transaction. */
  boolean exists() {
    return schema.hasOwnTable(target.name().sibling(NAME));
  }

  /** Creates the registry and an undo table, unless they exist. */
  void createTables(UndoTable images) {
    UndoSql sql = new UndoSql(images, target);
    schema.createOwnTable(
        target.name().sibling(NAME),
        () ->
            List.of(
                "create table "
                    + quotedName()
                    + " (target varchar(150) not null, txid bigint not null, spoiled integer not"
                    + " null, images text not null, primary key (target, txid))"
                    + database().tableOptions()));
    schema.createOwnTable(sql.name(), () -> sql.create(quotedName(), schema.requiredKey()));
  }

  void add(long txid, UndoTable images) throws SQLException {
    database()
        .execute(
            "insert into " + quotedName() + " values (?, ?, 0, ?)",
            target.name().name(),
            txid,
            JsonMapper.shared().writeValueAsString(images));
  }

  void spoilOtherPipelines(long offset) throws SQLException {
    database()
        .execute(
            "update "
                + quotedName()
                + " set spoiled = 1 where target = ? and spoiled = 0 and (txid < "
                + offset
                + " or txid > "
                + (offset + MarkTable.SLOT_SIZE)
                + ")",
            target.name().name());
  }

  /** Returns the entries that meet a condition on {@code txid}, oldest first. */
  List<Entry> entriesWhere(String condition) throws SQLException {
    return database()
        .query(
            "select txid, images, spoiled from "
                + quotedName()
                + " where target = ? and "
                + condition
                + " order by txid",
            target.name().name())
        .stream()
        .map(
            row ->
                new Entry(
                    Long.parseLong(row.get(0)),
                    JsonMapper.shared().readValue(row.get(1), UndoTable.class),
                    row.get(2).equals("1")))
        .toList();
  }

  /** Deletes an entry and its images. */
  void delete(Entry entry) throws SQLException {
    UndoSql sql = new UndoSql(entry.undoTable(), target);
    database().catalog().allowDeletes(sql.name());
    database().execute(sql.deleteImages(entry.txid()));
    database()
        .execute(
            "delete from " + quotedName() + " where target = ? and txid = ?",
            target.name().name(),
            entry.txid());
  }

  /** Deletes the entries between two txids, in a database transaction of its own. */
  void dropBetween(long low, long high) {
    if (schema.mayHaveUndoBelow(target.name().name(), high)) {
      database()
          .transaction(
              () -> {
                for (Entry entry : entriesWhere("txid > " + low + " and txid < " + high)) {
                  delete(entry);
                }
                return true;
              });
    }
  }

  private JdbcConnection database() {
    return target.database();
  }

  private String quotedName() {
    return target.name().sibling(NAME).toSql(database().dialect());
  }
}
