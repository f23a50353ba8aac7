package dev.txn.cli.tables;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * A test that copies a database to "log", which appends JSON Lines, and to the keyed state
 * "mirror".
 */
abstract class CopyInFolder extends InFolder {
  static final String LOG = "  log: {type: files, path: 'log/{stream}', format: jsonl}\n";
  static final String MIRROR = "  mirror: {type: state, table: '{stream}'}\n";
  Db db;

  void create(Db.Kind kind, String... statements) throws SQLException {
    db = Db.create(kind, folder);
    sql(statements);
  }

  /** Runs statements in which TIME stands for the database's type of a time. */
  void sql(String... statements) throws SQLException {
    db.execute(
        Stream.of(statements)
            .map(statement -> statement.replace("TIME", db.time()))
            .toArray(String[]::new));
  }

  void copy(String settings) throws IOException {
    copy(settings, "outputs:\n" + LOG + MIRROR);
  }

  void copy(String settings, String rest) throws IOException {
    pipeline(
        "name: p\nretry: {backoff: 1ms}\ncoordinator: {"
            + db.login()
            + ", "
            + settings
            + "}\nemitter: {type: jdbc}\n"
            + rest);
  }

  /** The rows that "log" has of a stream, with | between the values of these columns. */
  List<String> logged(String stream, String... columns) throws IOException {
    return linesIn("log/" + stream).stream()
        .map(InFolder::parse)
        .map(
            row ->
                Stream.of(columns)
                    .map(row::path)
                    .map(value -> value.isString() ? value.asString() : value.toString())
                    .collect(joining("|")))
        .toList();
  }

  List<String> mirrored(String stream, String columns) {
    return query("select " + columns + " from mirror." + stream + " order by all").stream()
        .map(row -> row.replace(',', '|'))
        .toList();
  }

  void assertIdle() {
    List<String> before = ofTransactions("txid");
    run();
    assertThat(ofTransactions("txid")).isEqualTo(before);
  }
}
