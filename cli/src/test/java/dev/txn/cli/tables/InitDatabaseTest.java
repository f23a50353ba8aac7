package dev.txn.cli.tables;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code txn init} on a database. */
class InitDatabaseTest extends CopyInFolder {
  @ParameterizedTest
  @EnumSource
  void writesAPipelineThatRuns(Db.Kind kind) throws Exception {
    create(
        kind,
        "create table people (id int primary key, updated_at TIME)",
        "create table \"a: #b\" (n int)",
        "insert into people values (1, '2020-01-01 00:00:00')");
    boolean isFile = kind == Db.Kind.SQLITE;
    Ran init =
        txn(
                "init",
                isFile
                    ? db.name()
                    : db.url()
                        .replace("jdbc:", "")
                        .replace("//", "//tester:" + Db.PASSWORD.replace("-", "%2d") + "@"))
            .exits(0)
            .says("2 tables");
    assertThat(Files.readString(folder.resolve("pipeline.yaml")))
        .contains("people:  # key: [id]\n    complete: true  # 1 row")
        .doesNotContain(Db.PASSWORD, "%2d");
    if (!isFile) {
      init.says("Set DB_PASSWORD");
      txn("run").exits(2).says("DB_PASSWORD");
      environment.put("DB_PASSWORD", Db.PASSWORD);
    }
    txn("check").exits(0);
    run();
    assertThat(filesIn("out/people")).singleElement().asString().endsWith(".parquet");
  }

  @Test
  void aLargeTableGetsACursorOnlyIfAColumnShowsItsUpdates() throws Exception {
    create(
        Db.Kind.POSTGRES,
        "create unlogged table trusted (id int primary key, created_at timestamp, updated_at"
            + " timestamp)",
        "insert into trusted select i, '2020-01-01', '2020-01-01' from generate_series(1, 100001)"
            + " i",
        "create unlogged table doubted as select id, updated_at as \"lastModified\" from trusted",
        "alter table doubted add primary key (id)",
        "create unlogged table added as select id, created_at from trusted",
        "alter table added add primary key (id)",
        "create function touch() returns trigger language plpgsql as 'begin new.updated_at = now();"
            + " return new; end'",
        "create trigger touch before update on trusted for each row execute function touch()",
        "create schema a",
        "create table a.b (n int)",
        "create table a_b (n int)");
    txn("init", db.url() + "?user=tester&password=" + Db.PASSWORD + "&sslpassword=h@dden")
        .exits(0)
        .says(
            "table doubted: nothing in the database sets lastModified",
            "is left out",
            "DB_PASSWORD and DB_SSLPASSWORD");
    assertThat(Files.readString(folder.resolve("pipeline.yaml")))
        .contains(
            "cursor: updated_at  # the database sets updated_at at each update. A cursor misses"
                + " deletes",
            "cursor: lastModified",
            "an id misses updates and deletes",
            "- \"!public.a_b\"",
            "sslpassword=${DB_SSLPASSWORD}")
        .doesNotContain("cursor: created_at", Db.PASSWORD, "dden");
  }

  @Test
  void aWrongLoginWritesNothingAndShowsNoPassword() throws Exception {
    create(Db.Kind.POSTGRES);
    String url = db.url().replace("jdbc:", "");
    Ran refused = txn("init", url.replace("//", "//nobody:p@ssw0rd@")).exits(1).says("nobody");
    Ran unclear = txn("init", url.replace("//", "//nobody:p/ssw0rd@")).exits(2).says("%2F");
    assertThat(refused.toString() + unclear).doesNotContain("ssw0rd");
    environment.put("DB_PASSWORD", Db.PASSWORD);
    txn("init", db.url() + "?user=tester").exits(2).says("has no table");
    assertThat(folder.resolve("pipeline.yaml")).doesNotExist();
  }
}
