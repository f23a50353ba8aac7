package dev.txn.cli.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A cursor table gives the same rows and rejects as typed rows and as JSON. A column of unbounded
 * numerics makes it take the JSON form.
 */
class TypedRowsTest extends InFolder {
  private Db db;

  @BeforeEach
  void fill() throws SQLException {
    db = Db.create(Db.Kind.POSTGRES, folder);
    db.execute(
        "create table t (id bigint, m numeric(8,3), f float8, ok boolean, s text, day date, at"
            + " timestamptz, doc json, tags int[], b bytea, big text)",
        """
        insert into t values
          (1, 1.234, 1e300, true, '1.234', '2026-01-31', '2026-01-31 10:00:00.5+00', e' {"a":\\n[{"id": 7}]} ', '{1,2}', '\\x00ff', e'"\\\\\\t é'),
          (2, -0.5, 'NaN', false, 'NA', null, null, '"12"', '[0:1]={1,2}', '', ''),
          (3, null, '-0', null, null, null, null, 'null', '{}', null, repeat('x', 2000)),
          (4, 'NaN', 1, true, '4', null, null, null, null, null, null),
          (5, 1, 1, true, '5', 'infinity', null, null, null, null, null),
          (6, 1, 1, true, '6', null, '0044-03-15 10:00+00 BC', '{"a": []}', null, null, null)
        """);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "origin: true",
        "max_record",
        "thousands: '.', nulls: [NA], columns: {id: int, m: 'decimal(9,3)', s: 'decimal(9,3)'}",
        "columns: {id: varchar, f: varchar, tags: 'int[]', b: {type: blob, format: hex}}",
        "columns: {id: json, s: json, doc: varchar}",
        "origin: true, columns: {id: int, a: {type: int, from: /doc/a/0/id}}",
        "columns: {id: int, s: {type: varchar, from: [day, s]}, gone: int}",
        "columns: {id: int}, extra_columns: add",
        "records: /doc/a, columns: {id: int}",
        "encoding: windows-1252"
      })
  void bothFormsGiveTheSame(String settings) throws IOException {
    List<String> typed = read("typed", "null::int", settings);

    assertThat(typed).isEqualTo(read("json", "null::numeric", settings));
    assertThat(List.of(keepsFields("typed"), keepsFields("json"))).containsExactly(true, false);
  }

  @Test
  void aReplayOfTypedRowsFollowsANewPointer() throws IOException {
    String source =
        "on_bad_record: reject\nmax_rejects: 100%\ncoordinator: {"
            + db.login()
            + ", table: t, cursor: id}\n"
            + TO_OUT;
    pipeline(source + "emitter: {type: jdbc, columns: {id: int}}");
    run();
    pipeline(
        source
            + "emitter: {type: jdbc, columns: {id: int, a: {type: int, from: /doc/a/0/id, optional:"
            + " true}}}");
    txn("replay", "--txid", "1", "--yes").exits(0);
    assertThat(linesIn("out")).startsWith("{\"id\":1,\"a\":7}");
  }

  private boolean keepsFields(String name) throws IOException {
    Path kept = Folders.list(folder.resolve(".txn/" + name + "/kept")).get(0);
    return Files.readString(kept.resolve("inputs.json")).contains("fields");
  }

  private List<String> read(String name, String pad, String settings) throws IOException {
    boolean limitsRecords = settings.equals("max_record");
    write(
        name + ".yaml",
        """
        coordinator: {%s, query: "select *, %s as pad from t", cursor: id}
        emitter: {type: jdbc, %s}
        on_bad_record: reject
        max_rejects: 100%%
        max_record: %s
        keep: {input: 1d}
        outputs: {out: {type: files, path: %s}}
        """
            .formatted(
                db.login(),
                pad,
                limitsRecords ? "" : settings,
                limitsRecords ? "2KiB" : "1MiB",
                name));
    txn("run", name + ".yaml").exits(0);
    List<String> found = new ArrayList<>(linesIn(name));
    assertThat(found).isNotEmpty();
    found.addAll(
        txn("query", name + ".yaml", "select line, raw from rejects order by 1")
            .exits(0)
            .out()
            .lines()
            .toList());
    return found;
  }
}
