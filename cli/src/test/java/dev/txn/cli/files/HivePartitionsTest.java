package dev.txn.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Folders such as year=2020 give columns. */
class HivePartitionsTest extends InFolder {
  @Test
  void foldersGiveColumnsBesideTheDeclaredOnesAndSqlCanReadThem() throws IOException {
    pipeline(
        source("csv, columns: {id: bigint}")
            + "outputs: {out: {type: files, path: out, sql: 'select id, month + 1 as next, city"
            + " from batch'}}\n");
    write("in/month=12/city=S%C3%A3o+Paulo%2F1/a.csv", "id,other\n1,x\n");
    run();
    write("in/month=01/city=__HIVE_DEFAULT_PARTITION__/b.csv", "id\n2\n");
    write("in/c.csv", "id\n3\n");
    run();
    assertThat(linesIn("out"))
        .containsExactlyInAnyOrder(
            "{\"id\":1,\"next\":13,\"city\":\"São+Paulo/1\"}",
            "{\"id\":2,\"next\":2,\"city\":null}",
            "{\"id\":3,\"next\":null,\"city\":null}");
    txn("verify").exits(0);
  }

  @Test
  void aFieldOfTheSameNameIsUsedInPlaceOfTheFolder() throws IOException {
    pipeline(source("csv, columns: {id: bigint, year: int}") + TO_OUT);
    write("in/year=2020/a.csv", "id\n1\n");
    write("in/year=2020/b.csv", "id,year\n2,1999\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly("{\"id\":1,\"year\":2020}", "{\"id\":2,\"year\":1999}");
  }

  @Test
  void parquetGetsThemTooAndAReplayFindsThemInTheKeptInput() throws Exception {
    writeParquet("in/year=2020/a.parquet", "in/year=2021/a.parquet");
    pipeline(source("parquet") + "keep: {input: 1d}\n" + TO_OUT);
    run();
    List<String> rows = List.of("{\"id\":7,\"year\":2020}", "{\"id\":7,\"year\":2021}");
    assertThat(linesIn("out")).isEqualTo(rows);
    shell("rm -r in/* out/*.jsonl");
    txn("replay", "--txid", "1", "--yes").exits(0);
    assertThat(linesIn("out")).isEqualTo(rows);
    txn("trace", "--where", "year = 2021", "--txid", "1").exits(0).says("in/year=2021/a.parquet");
  }

  @Test
  void aFolderThatDoesNotFitItsColumnFailsTheTransaction() throws Exception {
    writeParquet("in/year=2020/a.parquet", "in/year=late/a.parquet");
    pipeline(source("parquet, columns: {id: bigint, year: int}") + TO_OUT);
    txn("run").exits(1).says("in/year=late/a.parquet", "\"late\"", "is not a number");
  }

  @Test
  void withoutTheSettingAFolderThatNoColumnHasIsWarnedOfOnce() throws Exception {
    writeParquet("in/year=2020/a.parquet");
    pipeline(source("parquet").replace(", hive_partitions: true", "") + TO_OUT);
    run().says("year=2020", "hive_partitions: true");
    Files.copy(folder.resolve("in/year=2020/a.parquet"), folder.resolve("in/year=2020/b.parquet"));
    assertThat(run().err()).isEmpty();
  }

  private static String source(String emitter) {
    return "coordinator: {type: files, path: 'in/**', settle: 0s}\nemitter: {type: "
        + emitter
        + ", hive_partitions: true}\n";
  }

  private void writeParquet(String... names) throws IOException {
    ids("seed/a", 7);
    write(
        "seed.yaml",
        "coordinator: {type: files, path: seed, settle: 0s}\n"
            + "emitter: {type: jsonl}\n"
            + "outputs: {o: {type: files, path: made, format: parquet}}\n");
    txn("run", "seed.yaml").exits(0);
    for (String name : names) {
      write(name, Files.readAllBytes(filesIn("made").get(0)));
    }
  }
}
