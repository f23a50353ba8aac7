package dev.txn.plugins.jdbc.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.Collector;
import dev.txn.api.source.EmitterContext;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.OpaqueEmitterFactory;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The emitter {@code jdbc} for one table or query with no cursor, which gives complete batches. */
@Plugin(name = "jdbc", summary = JdbcEmitterFactory.SUMMARY)
public final class WholeTableEmitterFactory
    implements OpaqueEmitterFactory<
        JdbcEmitterFactory.Settings, WholeTableEmitterFactory.WholeRead> {
  /** The metadata: how many rows were read; null until they are. */
  public record WholeRead(@Nullable Long rows) {}

  @Override
  public Class<JdbcEmitterFactory.Settings> settings() {
    return JdbcEmitterFactory.Settings.class;
  }

  @Override
  public Class<WholeRead> metadata() {
    return WholeRead.class;
  }

  @Override
  public boolean isComplete(JdbcEmitterFactory.Settings settings, Record coordinatorSettings) {
    return true;
  }

  @Override
  public boolean canResync(JdbcEmitterFactory.Settings settings, Record coordinatorSettings) {
    return true;
  }

  @Override
  public boolean declaresFields() {
    return true;
  }

  @Override
  public OpaqueEmitter<WholeRead> create(
      JdbcEmitterFactory.Settings settings, EmitterContext context) {
    JdbcCoordinatorFactory.Settings source =
        (JdbcCoordinatorFactory.Settings) context.coordinatorSettings();
    return new Reader(source, new JdbcConnection(source, context, false));
  }

  private record Reader(JdbcCoordinatorFactory.Settings source, JdbcConnection database)
      implements OpaqueEmitter<WholeRead> {
    @Override
    public WholeRead emitBatch(Attempt attempt, WholeRead planned, Collector collector) {
      collector.onCancel(database::abort);
      SourceQuery query = SourceQuery.describe(database, source);
      RowWriter writer = collector.rows(query.name(), fieldsOf(query));
      long rows =
          database.transaction(
              () -> {
                try (PreparedStatement statement =
                    database.prepare(query.selectFrom(query.columns()))) {
                  return copy(statement.executeQuery(), query.columns(), writer);
                }
              });
      collector.endOfSource();
      return new WholeRead(rows);
    }

    @Override
    public List<Column> describe() {
      return fieldsOf(SourceQuery.describe(database, source));
    }

    @Override
    public void close() {
      database.close();
    }

    private long copy(ResultSet result, List<TableColumn> columns, RowWriter writer)
        throws SQLException {
      long rows = 0;
      try {
        while (result.next()) {
          for (int i = 0; i < columns.size(); i++) {
            String value = database.types().read(result, i + 1, columns.get(i));
            if (value != null) {
              byte[] text = value.getBytes(UTF_8);
              writer.setTyped(i, text, 0, text.length);
            }
          }
          writer.endRow(++rows);
        }
      } catch (TxnException e) {
        // Closing the result would first read it to its end.
        database.abort();
        throw e;
      }
      return rows;
    }

    private static List<Column> fieldsOf(SourceQuery query) {
      return query.columns().stream()
          .map(column -> new Column(column.name(), TypedRows.typeOf(column)))
          .toList();
    }
  }
}
