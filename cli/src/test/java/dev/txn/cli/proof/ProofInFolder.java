package dev.txn.cli.proof;

import static java.util.stream.Collectors.joining;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** A test that copies the database {@code source}, to the database {@code target} among others. */
abstract class ProofInFolder extends InFolder {
  static final String TABLES = "tables: ['*'], cursor: version";
  static final String KEPT = "  kept: {type: state, table: '{stream}'}\n";
  static final String LOG = "  log: {type: files, path: 'log/{stream}', format: jsonl}\n";

  Db source;
  Db target;

  void create(Db.Kind kind, String... statements) throws SQLException {
    source = Db.create(kind, folder);
    target = Db.create(kind, folder);
    source.execute(statements);
  }

  /** Creates "orders", which has a cursor, and "items", which has none. Each has the ids 1 to 6. */
  void createShop(Db.Kind kind) throws SQLException {
    create(
        kind,
        "create table orders (id int primary key, note varchar(20), total decimal(10,2), version"
            + " int)",
        "create table items (id int primary key, name varchar(20))",
        "insert into orders values (1, 'a', 1.5, 1), (2, 'b', 2, 2), (3, '', 3, 3), (4, null, 4,"
            + " 4), (5, 'e', 5, 5), (6, 'f', 6, 6)",
        "insert into items values (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e'), (6, 'f')");
  }

  /** The output "copy", with these settings besides its login. */
  String copyTo(String settings) {
    return "  copy: {" + target.login() + ", " + settings + "}\n";
  }

  String copyOfEachStream() {
    return copyTo("table: '{stream}'");
  }

  void copy(String coordinator, String outputs) throws IOException {
    pipeline(
        "name: p\nretry: {backoff: 1ms}\ncoordinator: {"
            + source.login()
            + ", "
            + coordinator
            + "}\nemitter: {type: jdbc}\noutputs:\n"
            + outputs);
  }

  Ran verifySource() {
    return txn("verify", "--source");
  }

  Ran resync() {
    return txn("resync", "--yes").exits(0);
  }

  /** Each difference, as in "copy/orders different 2 note total". */
  List<String> differences() {
    Ran ran = txn("verify", "--source", "--json");
    List<String> found =
        ran.out()
            .lines()
            .map(InFolder::parse)
            .filter(event -> event.get("type").asString().equals("difference"))
            .map(
                event ->
                    Stream.of(
                            Stream.of(event.get("output"), event.get("kind")),
                            event.get("key").valueStream(),
                            event.get("columns").valueStream())
                        .flatMap(part -> part)
                        .map(value -> value.isNull() ? "NULL" : value.asString())
                        .collect(joining(" ")))
            .toList();
    ran.exits(found.isEmpty() ? 0 : 3);
    return found;
  }
}
