package dev.txn.cli.mirror;

import static java.util.stream.Collectors.joining;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.sql.SQLException;
import java.util.stream.Stream;

/**
 * A test that copies the streams of in/STREAM/ into the template "copy", in the state or a
 * database.
 */
abstract class InMirror extends InFolder {
  enum Place {
    STATE,
    POSTGRES,
    MARIADB,
    MYSQL,
    SQLITE
  }

  static final String ID_AND_V = "columns: {id: bigint, v: varchar}";
  static final String KEYED = "key: [id], " + ID_AND_V;
  static final String COMPLETE = "complete: true, " + KEYED;
  static final String DELETES = "delete_when: \"v = 'x'\"";

  /** Null for the state. */
  Db db;

  private int files = 1000;

  void into(Place place) throws SQLException {
    db = place == Place.STATE ? null : Db.create(Db.Kind.valueOf(place.name()), folder);
  }

  /** Writes the pipeline, from the insides of the braces of "streams" and of the output. */
  void mirror(String streams, String output) throws IOException {
    pipeline(
        """
        name: p
        retry: {backoff: 1ms}
        coordinator: {type: files, path: "in/{stream}/*", settle: 0s}
        emitter: {type: jsonl}
        streams: {%s}
        outputs:
          copy: {%s, table: "{stream}", %s}
        """
            .formatted(streams, db == null ? "type: state" : db.login(), output));
  }

  /** Adds a file with a record for each "id=v". */
  void add(String stream, String records) throws IOException {
    addJson(
        stream,
        Stream.of(records.split(" "))
            .map(record -> record.split("="))
            .map(
                pair ->
                    "{\"id\":"
                        + pair[0]
                        + ",\"v\":"
                        + (pair[1].equals("null") ? "null" : '"' + pair[1] + '"')
                        + "}\n")
            .collect(joining()));
  }

  void addJson(String stream, String lines) throws IOException {
    write("in/" + stream + "/" + files++, lines);
  }

  void commit(String stream, String records) throws IOException {
    add(stream, records);
    run();
  }

  /** Returns the sorted rows of a stream's table, with = between their values. */
  String select(String values, String stream, String condition) throws SQLException {
    String sql =
        "select "
            + values
            + " from "
            + (db == null ? "copy." : "")
            + '"'
            + stream.replace("\"", "\"\"")
            + "\" where "
            + condition;
    Stream<String> rows =
        db != null
            ? db.rows(sql).stream().map(row -> row.replace('|', '='))
            : query(sql).stream()
                .map(
                    row ->
                        Stream.of(row.split(",", -1))
                            .map(value -> value.isEmpty() ? "null" : value)
                            .collect(joining("=")));
    return rows.sorted().collect(joining(" "));
  }

  String rows(String stream) throws SQLException {
    return select("id, v", stream, "true");
  }

  void rewind(long txid) {
    txn("rewind", "--to", "" + txid, "--yes").exits(0);
  }
}
