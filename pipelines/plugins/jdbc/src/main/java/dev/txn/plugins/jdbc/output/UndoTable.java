package dev.txn.plugins.jdbc.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.txn.api.output.Keying;
import dev.txn.plugins.jdbc.sql.Dialect;
import dev.txn.plugins.jdbc.sql.TableColumn;
import dev.txn.plugins.jdbc.sql.TableName;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A table of rows as transactions found and left them in a keyed target. It has the target's own
 * types, so nothing is converted on the way. Its columns are {@code txid}, {@code kind}, and then
 * c0, c1 and so on.
 *
 * @param columns the target's names for those
 * @param key the places of the key among them
 */
record UndoTable(String table, List<String> columns, List<Integer> key) {
  private static final int WAS_ABSENT = 0;
  private static final int BEFORE = 1;
  private static final int AFTER = 2;

  /** Other columns or types get another table, so that none is ever altered. */
  static UndoTable of(TargetTable target, List<TableColumn> columns) {
    Keying keying = requireNonNull(target.keying());
    String shape =
        target.name().name()
            + columns.stream()
                .map(
                    column ->
                        List.of(
                            column.name(), column.typeName(), column.precision(), column.scale()))
                .toList();
    return new UndoTable(
        "txn_undo_"
            + HexFormat.of()
                .toHexDigits(
                    UUID.nameUUIDFromBytes(shape.getBytes(UTF_8)).getMostSignificantBits()),
        columns.stream().map(TableColumn::name).toList(),
        IntStream.range(0, columns.size())
            .filter(i -> keying.isKey(columns.get(i).name()))
            .boxed()
            .toList());
  }

  /** The statements about it and a target, which they call t. The other side is always s. */
  static final class Statements {
    private final UndoTable images;
    private final Dialect dialect;
    private final String target;
    private final TableName name;
    private final String own;

    Statements(UndoTable images, TargetTable target) {
      this.images = images;
      this.dialect = target.database().dialect();
      this.target = target.sql();
      this.name = target.name().sibling(images.table());
      this.own = name.in(dialect);
    }

    TableName name() {
      return name;
    }

    /** The outer join makes every column nullable. */
    String[] create(String registry, Optional<String> requiredKey) {
      return new String[] {
        "create table "
            + own
            + parenthesized(requiredKey)
            + " as select u.txid, u.spoiled as kind, "
            + each(i -> held(i) + " as c" + i)
            + " from "
            + registry
            + " u left join "
            + target
            + " t on 1 = 0 where 1 = 0",
        dialect.createIndex(name, "txid")
      };
    }

    /** It has the target's own column names, so that a database's error names the right one. */
    String createStage(String stage, Optional<String> requiredKey) {
      return "create temporary table "
          + stage
          + parenthesized(requiredKey)
          + " as select "
          + each(this::column)
          + " from "
          + target
          + " where 1 = 0";
    }

    List<String> stageColumns() {
      return IntStream.range(0, images.columns().size()).mapToObj(this::column).toList();
    }

    /**
     * Finds a key that the target takes two staged rows to have. The union gives the rows the
     * target's collation, which SQLite does not copy to the stage.
     */
    String repeatedKey(String stage) {
      String key = images.key().stream().map(this::column).collect(joining(", "));
      return "select %1$s from (select %1$s from %2$s where 1 = 0 union all select %1$s from %3$s) s group by %1$s having count(*) > 1 limit 1"
          .formatted(key, target, stage);
    }

    /**
     * Merges the rows of {@code stageTable} in, by an expression for each column, and keeps both
     * images.
     */
    List<String> merge(String stageTable, long txid, IntFunction<String> merged) {
      String stage = "(select " + each(i -> column(i) + " as c" + i) + " from " + stageTable + ")";
      String keep = "insert into " + own + " select " + txid + ", ";
      return Stream.of(
              Stream.of(
                  keep
                      + "case when "
                      + held(images.key().get(0))
                      + " is null then "
                      + WAS_ABSENT
                      + " else "
                      + BEFORE
                      + " end, "
                      + each(i -> images.key().contains(i) ? "s.c" + i : held(i))
                      + " from "
                      + stage
                      + " s left join "
                      + target
                      + " t on "
                      + matches()),
              upsert(stage, merged),
              Stream.of(
                  keep
                      + AFTER
                      + ", "
                      + each(this::held)
                      + " from "
                      + stage
                      + " s join "
                      + target
                      + " t on "
                      + matches()))
          .flatMap(statements -> statements)
          .toList();
    }

    List<String> undo(long txid) {
      String ofKind = " from " + own + " where txid = " + txid + " and kind = ";
      return Stream.of(
              upsert("(select *" + ofKind + BEFORE + ")", i -> "s.c" + i),
              Stream.of(
                  dialect.deleteKeys(
                      target,
                      images.key().stream().map(this::column).toList(),
                      "select "
                          + images.key().stream().map(i -> "c" + i).collect(joining(", "))
                          + ofKind
                          + WAS_ABSENT),
                  drop(txid)))
          .flatMap(statements -> statements)
          .toList();
    }

    String drop(long txid) {
      return "delete from " + own + " where txid = " + txid;
    }

    /**
     * Of the txids that meet a condition, those that were the last to write a row which is now gone
     * or different.
     */
    String altered(String condition) {
      String key = images.key().stream().map(i -> "c" + i).collect(joining(", "));
      return "select distinct s.txid from "
          + own
          + " s join (select "
          + key
          + ", max(txid) as newest from "
          + own
          + " where "
          + condition
          + " group by "
          + key
          + ") n on s.txid = n.newest and "
          + images.key().stream().map(i -> "s.c" + i + " = n.c" + i).collect(joining(" and "))
          + " left join "
          + target
          + " t on "
          + matches()
          + " where s.kind = "
          + AFTER
          + IntStream.range(0, images.columns().size())
              .mapToObj(i -> dialect.differs(held(i), "s.c" + i))
              .collect(joining(" or ", " and (", ")"));
    }

    String held(int index) {
      return "t." + column(index);
    }

    /**
     * Unlike a database's own upsert, this needs no unique index, and never checks a row that it
     * only updates as a new one.
     */
    private Stream<String> upsert(String relation, IntFunction<String> merged) {
      Map<String, String> values = new LinkedHashMap<>();
      IntStream.range(0, images.columns().size())
          .filter(i -> !images.key().contains(i))
          .forEach(i -> values.put(column(i), merged.apply(i)));
      String insert =
          "insert into "
              + target
              + " ("
              + each(this::column)
              + ") select "
              + each(i -> "s.c" + i)
              + " from "
              + relation
              + " s where not exists (select 1 from "
              + target
              + " t where "
              + matches()
              + ")";
      return values.isEmpty()
          ? Stream.of(insert)
          : Stream.of(dialect.updateFrom(target, relation, matches(), values), insert);
    }

    private static String parenthesized(Optional<String> definition) {
      return definition.map(column -> " (" + column + ")").orElse("");
    }

    private String matches() {
      return images.key().stream().map(i -> held(i) + " = s.c" + i).collect(joining(" and "));
    }

    private String column(int index) {
      return dialect.quote(images.columns().get(index));
    }

    private String each(IntFunction<String> expression) {
      return IntStream.range(0, images.columns().size())
          .mapToObj(expression)
          .collect(joining(", "));
    }
  }
}
