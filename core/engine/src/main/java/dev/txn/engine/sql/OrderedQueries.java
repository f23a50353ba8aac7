package dev.txn.engine.sql;

import dev.txn.api.output.Keying;
import dev.txn.api.sql.SqlText;
import dev.txn.api.sql.SqlType;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.duckdb.SqlConnection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds the queries of one session that {@link RowOrderSql} has rewritten. */
final class OrderedQueries {
  private static final Logger LOG = LoggerFactory.getLogger(OrderedQueries.class);

  private final SqlConnection database;
  private final Transform transform;
  private final Map<Query, String> rewritten = new HashMap<>();
  private final Map<String, RowOrder> orderOfViews = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  OrderedQueries(SqlConnection database, Transform transform) {
    this.database = database;
    this.transform = transform;
  }

  String sqlOf(Query query) {
    return rewritten.getOrDefault(query, query.sql());
  }

  /**
   * Takes the rewritten query if it gives the same columns, and returns the order of its rows.
   *
   * @param start the SQL that reads the query
   * @param view the name by which later queries read it
   */
  RowOrder keepOrder(Query query, String start, String view) {
    RowOrder order =
        query.sql().equals("from batch")
            ? orderOfViews.getOrDefault("batch", RowOrder.KEPT)
            : rewrite(query, start);
    orderOfViews.put(view, order);
    return order;
  }

  private RowOrder rewrite(Query query, String start) {
    RowOrder asWritten = RowOrder.LOST;
    try {
      RowOrderSql.Result result =
          new RowOrderSql(database, transform, keysOfReaders(query))
              .rewrite(query.sql(), orderOfViews);
      asWritten = result.sortsItself() ? RowOrder.KEPT : RowOrder.LOST;
      if (result.sql().equals(query.sql())
          || columnsOf(start, result.sql()).equals(columnsOf(start, query.sql()))) {
        rewritten.put(query, result.sql());
        return result.order();
      }
    } catch (SQLException e) {
      LOG.debug("{} is run as it is written: {}", query, SqlText.messageOf(e));
    }
    return asWritten;
  }

  private List<Keying> keysOfReaders(Query query) {
    return transform.results().stream()
        .filter(result -> query.equals(transform.streamSql()) || reads(result.query(), query))
        .flatMap(result -> Stream.ofNullable(result.layout().keying()))
        .toList();
  }

  private boolean reads(Query reader, Query query) {
    List<Query> earlier =
        transform.steps().stream().takeWhile(step -> !step.equals(reader)).toList();
    Set<Query> read = new HashSet<>(List.of(reader));
    for (int i = earlier.size() - 1; i >= 0; i--) {
      Query step = earlier.get(i);
      if (read.stream().anyMatch(later -> later.seemsToRead(step.name()))) {
        read.add(step);
      }
    }
    return read.contains(query);
  }

  private List<SqlType.Field> columnsOf(String start, String sql) throws SQLException {
    return database.describe("(" + start + SqlText.asSubquery(sql) + ")");
  }
}
