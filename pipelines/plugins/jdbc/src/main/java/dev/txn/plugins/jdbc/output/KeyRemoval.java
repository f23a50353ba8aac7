package dev.txn.plugins.jdbc.output;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.load.Bisector;
import dev.txn.plugins.jdbc.load.RowOrderSearch;
import dev.txn.plugins.jdbc.sql.ForeignKeys;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import java.io.IOException;
import java.sql.SQLException;

/**
 * Deletes the keys of some images from a target: early if the foreign keys allow it, or else late.
 */
final class KeyRemoval {
  private final TargetTable target;
  private final UndoSql sql;
  private final String imagesQuery;
  private final RowOrderSearch search;
  private boolean isPending = true;

  KeyRemoval(TargetTable target, UndoSql sql, String imagesQuery, RowOrderSearch search) {
    this.target = target;
    this.sql = sql;
    this.imagesQuery = imagesQuery;
    this.search = search;
  }

  /**
   * A delete that cascades must wait, since it would take along rows that are yet to be moved away.
   */
  void tryEarly(ForeignKeys.Role role) throws SQLException, IOException {
    JdbcConnection database = target.database();
    database.catalog().allowDeletes(target.name());
    if (role.deletesCascade()) {
      isPending = !database.query(imagesQuery + " limit 1").isEmpty();
    } else {
      isPending =
          Bisector.attempt(
                  database, () -> database.executeAll(sql.deleteKeysOf("(" + imagesQuery + ")")))
              != null;
    }
  }

  boolean isPending() {
    return isPending;
  }

  void finish(ErrorCode code, String hint) throws SQLException, IOException {
    SQLException refusal = isPending ? search.apply(imagesQuery, sql::deleteKeysOf) : null;
    if (refusal != null) {
      throw new TxnException(
          code,
          "cannot delete rows from " + target.name() + ": " + target.database().reason(refusal),
          hint);
    }
  }
}
