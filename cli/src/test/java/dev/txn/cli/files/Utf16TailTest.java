package dev.txn.cli.files;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class Utf16TailTest extends WithLogs {
  /** In either byte order, some of these hold the bytes of a line feed, alone or side by side. */
  private static final String TEXT = "\u0100\u010A\u0A0A\u0100\u0A05\uD83D\uDE0A";

  @ParameterizedTest
  @CsvSource({"csv,UTF-16LE,true", "jsonl,UTF-16BE,false", "lines,UTF-16LE,true"})
  void eachRowArrivesOnceWhereverAWriteEnds(String format, Charset charset, boolean hasMark)
      throws Exception {
    follow(
        format,
        (format.equals("lines") ? ", record_start: '\\d', pattern: '(?<id>\\d+) (?<text>.*)'" : "")
            + (hasMark ? "" : ", encoding: " + charset)
            + ", columns: {id: bigint, text: varchar}");
    String record =
        switch (format) {
          case "csv" -> "%d,\"" + TEXT + "\"\r\n";
          case "jsonl" -> "{\"id\":%d,\"text\":\"" + TEXT + "\"}\r\n";
          default -> "%d " + TEXT + "\r\n";
        };
    String preamble = (hasMark ? "\uFEFF" : "") + (format.equals("csv") ? "id,text\r\n" : "");
    List<String> expected = new ArrayList<>();
    for (int first : new int[] {1, 4}) {
      StringBuilder text = new StringBuilder(preamble);
      for (int id = first; id < first + 3; id++) {
        text.append(record.formatted(id));
        expected.add(id + " " + TEXT + " " + text.toString().lines().count());
      }
      byte[] log = text.toString().getBytes(charset);
      int lastButOne = log.length - record.formatted(first).getBytes(charset).length;
      int written = 0;
      for (int end : new int[] {1, lastButOne - 1, log.length - 7, log.length}) {
        appendBytes(Arrays.copyOfRange(log, written, end));
        written = end;
        // The first log is rotated and compressed before its last row is read.
        if (end == log.length && first == 1) {
          shell("cd logs; mv app.log app.log.1; gzip app.log.1");
        }
        runQuietly();
      }
    }
    assertThat(rows()).isEqualTo(expected);

    txn("replay", "--txid", "1..").exits(0).says("has these rows already");
    shell("rm logs/*");
    txn("replay", "--txid", "1..").exits(0).says("has these rows already");
    assertThat(rows()).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
  void theNulsOfATruncationTakeNoHalfOfTheFirstCharacter(Charset charset) throws IOException {
    pipeline(TAIL.replace("type: lines", "type: lines, encoding: " + charset));
    String first = charset.equals(UTF_16LE) ? "\u0100\u0101" : "a\u0101";
    appendBytes(("\0\0\0" + first + "\r\nb\r\n").getBytes(charset));
    runQuietly();
    assertThat(arrived()).containsExactly(first, "b");
  }

  @Test
  void aLogWithoutAMarkAsksForItsByteOrder() throws IOException {
    write(LOG, "one\r\n".getBytes(UTF_16BE));
    txn("run").exits(1).says("encoding: utf-16be");
    write(LOG, "one\r\n".getBytes(UTF_16LE));
    txn("run").exits(1).says("encoding: utf-16le");
    write(LOG, "\uFEFFone\r\n".getBytes("UTF-32LE"));
    txn("run").exits(1).says("is UTF-32, which cannot be cut");
  }

  @Test
  void aLoneSurrogateSpoilsOnlyItsOwnLine() throws IOException {
    appendBytes("\uFEFFa".getBytes(UTF_16BE));
    appendBytes(new byte[] {(byte) 0xD8, 0x3D});
    appendBytes("\nb\n".getBytes(UTF_16BE));
    txn("run", "--max-rejects", "1").exits(0);
    txn("inspect", "--txid", "1").says("logs/app.log:1", "not valid");
    assertThat(arrived()).containsExactly("b");
  }

  @Test
  void aQuoteThatIsNeverClosedIsReported() throws IOException {
    follow("csv", ", columns: {id: bigint, text: varchar}");
    appendBytes("\uFEFFid,text\r\n1,a\r\n2,\"b\r\n".getBytes(UTF_16LE));
    run().says("logs/app.log:3: this record is not complete");
  }

  private void follow(String format, String settings) throws IOException {
    pipeline(
        TAIL.replace("type: lines", "origin: true, type: " + format + settings)
                .replace("settle", "batch_size: 10B, settle")
                .replace("path: out", "path: out, sql: 'select id, text, _line from batch'")
            + "keep: {input: 1d}\n");
  }

  private void appendBytes(byte[] bytes) throws IOException {
    Files.createDirectories(folder.resolve("logs"));
    Files.write(folder.resolve(LOG), bytes, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }

  private List<String> rows() throws IOException {
    return linesIn("out").stream()
        .map(InFolder::parse)
        .map(row -> row.get("id") + " " + row.get("text").asString() + " " + row.get("_line"))
        .toList();
  }
}
