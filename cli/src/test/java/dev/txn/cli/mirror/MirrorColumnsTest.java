package dev.txn.cli.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MirrorColumnsTest extends InMirror {
  private void commitWith(String values, String records) throws IOException {
    mirror("t: {" + KEYED + "}", DELETES + ", sql: \"select id, v, " + values + " from batch\"");
    commit("t", records);
  }

  @ParameterizedTest
  @EnumSource
  void addedDroppedAndWidenedColumnsAreFollowedAndUndone(Place place) throws Exception {
    into(place);
    commitWith(
        "1::smallint n, 1.5::decimal(3,1) d, 0.1::float f, date '2026-01-31' t, 'old' gone",
        "1=a 2=b 3=c");
    commitWith(
        "5000000000 n, 1.125::decimal(20,3) d, 0.1::double f, timestamp '2026-01-31 08:00:00' t,"
            + " 'new' added",
        "2=B 3=x 4=d");
    assertThat(select("id, n, gone, added", "t", "true"))
        .isEqualTo("1=1=old=null 2=5000000000=null=new 4=5000000000=null=new");
    assertThat(select("id", "t", "d = 1.125 and f = 0.1e0 and t > '2026-01-31 01:00:00'"))
        .isEqualTo("2 4");
    String floatAsDouble = place == Place.SQLITE ? "0.1" : "0.10000000149011612e0";
    assertThat(select("id", "t", "d = 1.5 and f = " + floatAsDouble)).isEqualTo("1");
    txn("verify").exits(0);
    rewind(1);
    assertThat(select("id, v, n, gone", "t", "d = 1.5 and abs(f - 0.1) < 1e-7"))
        .isEqualTo("1=a=1=old 2=b=1=old 3=c=1=old");
    txn("verify").exits(0);
  }

  @ParameterizedTest
  @EnumSource
  void aRetypedColumnStopsTheRunAndRejectsNothing(Place place) throws Exception {
    into(place);
    commitWith("1.5::double amount", "1=a");
    mirror("t: {" + KEYED + "}", "sql: \"select id, v, date '2026-01-31' amount from batch\"");
    append("pipeline.yaml", "on_bad_record: reject\n");
    add("t", "2=b");
    txn("run").exits(1).says("\"amount\"", "cast it");
    assertThat(query("from rejects")).isEmpty();
    mirror("t: {" + KEYED + "}", "sql: 'select id, v, 2.5::double amount from batch'");
    run();
    assertThat(select("id, amount", "t", "true")).isEqualTo("1=1.5 2=2.5");
  }

  /** Verify reads the rows of a table that appends back, and compares them with what was staged. */
  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "STATE")
  void everyTypeArrivesExactly(Place place) throws Exception {
    into(place);
    write(
        "all.sql",
        """
        select id, from_hex('00ff5c7822') b, ''::blob no_bytes, uuid 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' u,
          time '23:59:59.000001' t, '2026-01-31 08:00:00.123456789'::timestamp_ns ns,
          0.1::float f, 16777215::float f2, 3.4028235e38::float most, 1e-45::float least, (-32768)::smallint s,
          ['a"', null] l, {'sku': 'x', 'cents': 9007199254740993} st, map {'k': 1.10} m
        from batch
        """);
    String sql = "sql: " + Json.text(Files.readString(folder.resolve("all.sql")));
    mirror("log: {" + ID_AND_V + "}, t: {" + COMPLETE + "}", sql);
    add("log", "1=a");
    commit("t", "1=a");
    commit("t", "1=a 2=b");
    txn("verify").exits(0);
    assertThat(select("t, ns, s, l, st, m", "log", "true"))
        .isEqualTo(
            "23:59:59.000001=2026-01-31T08:00:00.123456789=-32768=[\"a\\\"\",null]={\"sku\":\"x\",\"cents\":9007199254740993}={\"k\":1.10}");
    assertThat(select("id, _txid", "t", "true")).isEqualTo("1=1 2=2");
    db.execute("update log set f2 = 16777214");
    txn("verify").exits(3);
  }

  @ParameterizedTest
  @EnumSource
  void aStreamWithoutRowsGetsItsTable(Place place) throws Exception {
    into(place);
    mirror("t: {" + KEYED + "}", "sql: 'from batch where id > 1'");
    commit("t", "1=a");
    assertThat(rows("t")).isEmpty();
  }
}
