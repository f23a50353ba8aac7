package dev.txn.cli.files;

import static dev.txn.cli.files.Archives.zip;
import static dev.txn.cli.files.Archives.zipWith;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import org.apache.commons.compress.archivers.zip.Zip64Mode;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ZipTest extends InFolder {
  private static final String ONE = "{\"id\":1}\n";
  private static final String TWO = "{\"id\":2}\n";
  private static final String THREE = "{\"id\":3}\n";

  @Test
  void eachCsvInAZipIsAnInputOfItsOwn() throws IOException {
    pipeline(
        reading("")
                .replace(
                    "type: jsonl, columns: {id: bigint}",
                    "type: csv, origin: true, hive_partitions: true, columns: {id: bigint, name:"
                        + " varchar, year: int}")
            + "on_bad_record: reject\nkeep: {input: 1d}\n");
    write(
        "in/a.zip",
        zip(
            "year=2021/b.csv.gz", gzip("name;id\nBo;2\nCy;x\n"),
            "year=2020/", "",
            "year=2020/a.csv", "id,name\n1,Al\n",
            "_SUCCESS", "",
            "__MACOSX/year=2020/a.csv", "junk",
            ".DS_Store", "junk",
            "year=2020/~$a.xlsx", "junk"));
    txn("run", "--max-rejects", "1").exits(0);
    assertThat(linesIn("out"))
        .containsExactly(
            "{\"id\":1,\"name\":\"Al\",\"year\":2020,\"_file\":\"in/a.zip/year=2020/a.csv\",\"_line\":2}",
            "{\"id\":2,\"name\":\"Bo\",\"year\":2021,\"_file\":\"in/a.zip/year=2021/b.csv.gz\",\"_line\":2}");
    txn("inspect", "--txid", "1").exits(0).says("in/a.zip/year=2021/b.csv.gz:3");
    txn("trace", "--where", "id = 2").exits(0).says("in/a.zip/year=2021/b.csv.gz");
    txn("verify").exits(0);
    run().says("nothing new");
    Files.delete(folder.resolve("in/a.zip"));
    for (String name : List.of("a.zip", "in/a.zip", "a.csv", "in/a.zip/year=2020/a.csv")) {
      txn("replay", "--file", name).exits(0).says("has these rows already");
    }
  }

  @Test
  void aZipInWhichNothingMatchesIsReportedUntilTheSettingChanges() throws IOException {
    write("in/a.zip", zip("export/a.jsonl", ONE, "README.txt", "hello"));
    ids("in/b", 2);
    pipeline(reading("members: '*.jsonl',"));
    for (int run = 0; run < 2; run++) {
      txn("run").exits(3).says("in/a.zip has no member that matches \"members\"", "export/a.jsonl");
    }
    assertThat(ofTransactions("status")).hasSize(2);
    pipeline(reading("members: 'export/*.jsonl',"));
    run();
    run().says("nothing new");
    assertThat(idsIn("out")).containsExactly(2L, 1L);
  }

  @Test
  void oddNamesStayText() throws IOException {
    pipeline(reading("members: '**/*.j',").replace("jsonl,", "jsonl, origin: true,"));
    write("in/a.zip", zip("a.j", ONE, "a.j", TWO, "../../up.j", THREE, "/\33[2J\n\0.j", THREE));
    run();
    assertThat(linesIn("out").stream().map(line -> parse(line).get("_file").asString()))
        .containsExactly(
            "in/a.zip/../../up.j", "in/a.zip//\33[2J\n\uFFFD.j", "in/a.zip/a.j", "in/a.zip/a~2.j");
    assertThat(txn("inspect", "--txid", "1").exits(0).out()).doesNotContain("\33");
    txn("verify").exits(0);
    assertThat(folder.resolve("up.j")).doesNotExist();
  }

  @Test
  void aZipHasChangedOnlyIfItsMembersHave() throws IOException {
    pipeline(reading(""));
    write("in/a.zip", zip("a", ONE, "b", TWO));
    run();
    write("in/a.zip", zipWith(ZipEntry.STORED, Zip64Mode.Always, "b", TWO, "a", ONE));
    run().says("nothing new");
    for (byte[] changed :
        List.of(
            zip("a", ONE),
            zip("a", ONE, "b", THREE),
            zip("a", ONE, "b", TWO, "c", THREE),
            Arrays.copyOf(zip("a", ONE, "b", TWO), 100))) {
      write("in/a.zip", changed);
      txn("run").exits(3).says("in/a.zip has changed since transaction 1");
    }
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void theOutputFollowsAZipThatChangesVanishesAndComesBack() throws IOException {
    pipeline(reading("on_change: replace, on_missing: remove,"));
    write("in/a.zip", zip("a", ONE, "b", TWO));
    ids("in/z", 9);
    run();
    byte[] smaller = zip("a", ONE);
    write("in/a.zip", Arrays.copyOf(smaller, 50));
    txn("run").exits(3).says("in/a.zip is cut short");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 9L);
    write("in/a.zip", smaller);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 9L);
    Files.delete(folder.resolve("in/a.zip"));
    run();
    assertThat(idsIn("out")).containsExactly(9L);
    write("in/a.zip", smaller);
    run();
    run().says("nothing new");
    assertThat(idsIn("out")).containsExactly(1L, 9L);
    txn("verify").exits(0);
  }

  @Test
  void aMovedZipIsFoundForAReplay() throws IOException {
    pipeline(reading("after: move, move_to: done,") + "keep: {input: 0s}\n");
    write("in/a.zip", zip("a", ONE));
    run();
    write("in/a.zip", zip("a", TWO));
    run();
    assertThat(filesIn("in")).isEmpty();
    txn("replay", "--txid", "1..").exits(0).says("has these rows already");
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void oneMemberThatCannotBeReadLeavesItsWholeZipOut() throws IOException {
    pipeline(
        reading("after: delete, max_expansion: 2000,")
            .replace("batch_files: 1", "batch_files: 20"));
    byte[] stored = zipWith(ZipEntry.STORED, Zip64Mode.AsNeeded, "a", ONE, "b", TWO);
    write("in/crc.zip", new String(stored, ISO_8859_1).replace(TWO, THREE).getBytes(ISO_8859_1));
    write("in/secret.zip", withLastEntryByte(stored, 8, 1));
    write("in/lzma.zip", withLastEntryByte(stored, 10, 14));
    write("in/overlap.zip", withLastEntryByte(stored, 42, 0));
    write("in/nested.zip", zip("a", ONE, "b.zip", stored));
    write("in/book.zip", zip("a", ONE, "b.xlsx", stored));
    write("in/bomb.zip", zip("a.gz", gzip("\n".repeat(1 << 22))));
    write("in/hidden.zip", zip(".a", ONE));
    write("in/renamed", stored);
    // This cut leaves the end of the inner zip as the end of the file.
    byte[] outer = zipWith(ZipEntry.STORED, Zip64Mode.AsNeeded, "inner", stored);
    write("in/cut.zip", Arrays.copyOf(outer, new String(outer, ISO_8859_1).lastIndexOf("PK\1\2")));
    write("in/whole.zip", zip("c", THREE));

    txn("run")
        .exits(3)
        .says(
            "in/crc.zip has the member b, which is damaged: its size or CRC is wrong",
            "in/secret.zip has the member b, which is encrypted",
            "in/lzma.zip has the member b, which is compressed with the unsupported method 14",
            "in/overlap.zip is cut short, or is not a valid zip",
            "in/nested.zip has the member b.zip, which is a zip inside a zip",
            "in/book.zip has the member b.xlsx, which is an Excel workbook",
            "in/bomb.zip has the member a.gz, which unpacks to more than 2000 times its size",
            "in/hidden.zip has no member that is a visible file",
            "in/renamed is a zip or a workbook under another name",
            "in/cut.zip is cut short");
    assertThat(idsIn("out")).containsExactly(3L);
    assertThat(filesIn("in")).hasSize(10);
  }

  @ParameterizedTest
  @CsvSource({"9,deflate", "12,bzip2", "93,zstd", "95,xz"})
  void aMemberMayHaveAnotherMethod(int method, String compression) throws IOException {
    byte[] stream = Archives.compress(compression, ONE);
    // Without its zlib wrapper, so short a Deflate stream is also Deflate64.
    byte[] packed = method == 9 ? Arrays.copyOfRange(stream, 2, stream.length - 4) : stream;
    CRC32 crc = new CRC32();
    crc.update(ONE.getBytes(UTF_8));
    ZipArchiveEntry entry = new ZipArchiveEntry("a");
    entry.setMethod(method);
    entry.setCrc(crc.getValue());
    entry.setSize(ONE.length());
    entry.setCompressedSize(packed.length);
    try (ZipArchiveOutputStream out = new ZipArchiveOutputStream(write("in/a.zip", ""))) {
      out.addRawArchiveEntry(entry, new ByteArrayInputStream(packed));
    }
    pipeline(reading(""));
    run();
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aMemberMayBeParquet() throws IOException {
    write(
        "first.yaml",
        IDS.replace("name: p", "name: first").replace("in/*", "raw/*")
            + "outputs: {out: {type: files, path: lake, format: parquet}}\n");
    ids("raw/a", 1, 2);
    txn("run", "first.yaml").exits(0);
    byte[] parquet = Files.readAllBytes(filesIn("lake").get(0));
    pipeline(reading("").replace("type: jsonl, columns: {id: bigint}", "type: parquet"));
    write("in/a.zip", zip("_SUCCESS", "", "part-0.parquet", parquet));
    write("in/b.zip", zip("part-0.parquet", Arrays.copyOf(parquet, parquet.length - 9)));
    txn("run").exits(3).says("in/b.zip has the member part-0.parquet, which is cut short");
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  private static String reading(String settings) {
    return IDS.replace("settle", settings + " settle") + TO_OUT;
  }

  /** Changes one byte of the last entry in a zip's directory. */
  private static byte[] withLastEntryByte(byte[] zip, int offset, int value) {
    byte[] changed = zip.clone();
    changed[new String(zip, ISO_8859_1).lastIndexOf("PK\1\2") + offset] = (byte) value;
    return changed;
  }
}
