package dev.txn.cli.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.txn.cli.RealProcess;
import dev.txn.cli.Server;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksIterator;

/** Limits, secrets, permissions and terminals, on the real process. */
class GuardsIT extends RealProcess {
  private static final String PLANTED = "planted-S3cret-value";
  private static final String ANY_FILE =
      "coordinator: {type: files, path: in, settle: 0s}\nmax_record: 1MiB\n" + TO_OUT;

  static Stream<Arguments> pastALimit() {
    String laughs =
        IntStream.range(1, 30)
            .mapToObj(i -> "a" + i + ": &a" + i + " [*a" + (i - 1) + ", *a" + (i - 1) + "]\n")
            .collect(joining("", "a0: &a0 x\n", ""));
    String jsonl = ANY_FILE + "emitter: {type: jsonl}\n";
    return Stream.of(
        Arguments.of(jsonl, "{\"a\":\"" + "x".repeat(2 << 20) + "\"}\n", "longer than max_record"),
        Arguments.of(jsonl, "{\"a\":" + "[".repeat(500_000) + "\n", "nested past 1000 levels"),
        Arguments.of(jsonl, many(1001, "\"c%d\":1", "{", "}\n"), "more than 1000 different fields"),
        Arguments.of(
            ANY_FILE + "emitter: {type: csv, header: false, columns: {a: bigint}}",
            "1" + ",1".repeat(200_000) + "\n",
            "more than 100000 fields"),
        Arguments.of(
            ANY_FILE + many(5001, "c%d: date", "emitter: {type: jsonl, columns: {", "}}"),
            "",
            "at most 5000 columns"),
        Arguments.of(jsonl + "#".repeat(1 << 20), "", "at most 1MiB"),
        Arguments.of(jsonl + "a: " + "[".repeat(100_000), "", "nested past 50 levels"),
        Arguments.of(jsonl + laughs, "", "more than 200000 values"));
  }

  private static String many(int count, String each, String before, String after) {
    return IntStream.range(0, count)
        .mapToObj(each::formatted)
        .collect(joining(", ", before, after));
  }

  @ParameterizedTest(name = "{2}")
  @MethodSource
  void pastALimit(String yaml, String input, String refusal) throws Exception {
    pipeline(yaml);
    write("in/a", input);
    assertRefusedInLittleMemory(refusal);
  }

  @Test
  void aRecordThatUnpacksToAGibibyteIsRefused() throws Exception {
    pipeline(ANY_FILE + "emitter: {type: lines}");
    byte[] member = gzip("x".repeat(1 << 24));
    try (OutputStream out = Files.newOutputStream(write("in/a.gz", ""))) {
      for (int i = 0; i < 64; i++) {
        out.write(member);
      }
    }
    assertRefusedInLittleMemory("longer than max_record");
  }

  private void assertRefusedInLittleMemory(String refusal) throws Exception {
    environment.put("TXN_JAVA_OPTS", "-Xmx96m");
    Ran ran = finish(start("run")).says(refusal);
    ran.exits(ran.exit() == 2 ? 2 : 1);
    assertThat(filesIn("out")).isEmpty();
  }

  /**
   * Nothing listens on CLOSED, and the server on ECHO refuses each request, and quotes it. SECRET
   * is the planted value.
   */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "coordinator: {type: jdbc, url: 'jdbc:postgresql://CLOSED/d?sslpassword=SECRET', user: u,"
            + " password: SECRET, table: t, cursor: c}|emitter: {type: jdbc}",
        "outputs: {o: {type: jdbc, url: 'jdbc:mariadb://CLOSED/d?password=SECRET', table: t}}",
        "outputs: {o: {type: jdbc, url: 'jdbc:other:u/SECRET@h', password: SECRET, table: t}}",
        "coordinator: {type: sequence}|emitter: {type: http, url:"
            + " 'http://u:SECRET@ECHO/?key=SECRET', headers: {X-Key: SECRET}}",
        "outputs: {o: {type: http, url: 'http://ECHO/?key=SECRET', headers: {Authorization: Bearer"
            + " SECRET}}}",
        "coordinator: {type: sequence}|emitter: {type: exec, command: [sh, -c, 'echo $0 >&2; exit"
            + " 1', '${PLANTED}']}",
        "coordinator: {type: cursor}|emitter: {type: singer, command: [sh, -c, 'echo $0; echo $0"
            + " >&2; exit 1', '${file:planted}']}",
        "outputs: {o: {type: exec, command: [sh, -c, 'echo $0; exit 1', '${PLANTED}']}}",
        "outputs: {o: {type: files, path: out, sql: \"select concat('${PLANTED_KEY}', id)::int from"
            + " batch\"}}",
        "coordinator: {type: kafka, brokers: 'CLOSED', topics: t, timeout: 1s, properties:"
            + " {ssl.key.password: SECRET}}|emitter: {type: kafka}",
        "outputs: {o: {type: kafka, brokers: 'CLOSED', topic: t, properties: {security.protocol:"
            + " SASL_PLAINTEXT, sasl.jaas.config: 'c required SECRET;'}}}",
        "outputs: {o: {type: files, path: 's3://bucket/k', endpoint: 'http://ECHO'}}"
      })
  void aSecretReachesNoStateFileOutputOrMessage(String sections) throws Exception {
    HttpServer echo =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    echo.createContext(
        "/",
        exchange -> {
          byte[] quoted =
              ("<Error><Message>"
                      + exchange.getRequestURI()
                      + exchange.getRequestHeaders().values()
                      + "</Message></Error>")
                  .getBytes(UTF_8);
          exchange.sendResponseHeaders(403, quoted.length);
          exchange.getResponseBody().write(quoted);
          exchange.close();
        });
    echo.start();
    try {
      write("planted", PLANTED);
      ids("in/1", 1);
      Stream.of("PLANTED", "PLANTED_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
          .forEach(name -> environment.put(name, PLANTED));
      environment.put("AWS_ACCESS_KEY_ID", "id");
      pipeline(
          (sections.startsWith("outputs") ? IDS : "name: p\nretry: {backoff: 1ms}\n")
              + sections
                  .replace('|', '\n')
                  .replace("SECRET", PLANTED)
                  .replace("CLOSED", "127.0.0.1:" + Server.freePort())
                  .replace("ECHO", "127.0.0.1:" + echo.getAddress().getPort()));
      Ran run = txn("run", "--debug");
      assertThat(run.exit()).as(run.err()).isOne();
      assertThat(List.of(run, txn("check", "--debug"), txn("inspect", "--json")).toString())
          .doesNotContain(PLANTED);
      assertThat(everythingWritten()).doesNotContain(PLANTED);
    } finally {
      echo.stop(0);
    }
  }

  /** With the log's entries, since its files are compressed. */
  private String everythingWritten() throws Exception {
    StringBuilder all = new StringBuilder();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file :
          files
              .filter(file -> Files.isRegularFile(file) && !file.getParent().equals(folder))
              .toList()) {
        all.append(Files.readString(file, ISO_8859_1));
      }
    }
    if (Files.exists(folder.resolve(".txn/p/log"))) {
      try (RocksDB log = RocksDB.openReadOnly(folder.resolve(".txn/p/log").toString());
          RocksIterator entry = log.newIterator()) {
        for (entry.seekToFirst(); entry.isValid(); entry.next()) {
          all.append(new String(entry.key(), ISO_8859_1))
              .append(new String(entry.value(), ISO_8859_1));
        }
        assertThat(all).contains("\"message\":");
      }
    }
    return all.toString();
  }

  @Test
  void onlyItsOwnerCanReadAStateItsBackupAndWhatIsRestored() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    List<String> lax = List.of("sh", "-c", "umask 0; exec \"$@\"", "-");
    for (String command : List.of("run", "backup --to copy", "restore --from copy --yes")) {
      finish(startUnder(lax, command.split(" "))).exits(0);
      assertThat(
              Files.getPosixFilePermissions(
                  folder.resolve(command.startsWith("backup") ? "copy" : ".txn/p")))
          .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    }
  }

  @Test
  void controlCharactersInDataAndNamesCannotDriveATerminal() throws Exception {
    assumeInstalled("script");
    pipeline(
        "coordinator: {type: files, path: in, settle: 0s}\n"
            + "emitter: {type: csv, columns: {id: bigint, v: varchar}}\n"
            + "on_bad_record: reject\n");
    String evil = "\033]0;x\007\u009b2J\u007f©";
    write("in/" + evil, "id,v\n1," + evil + "\n" + evil + ",b\n");
    for (String command :
        List.of(
            "preview",
            "run --quiet",
            "inspect --txid 1",
            "query 'select raw from rejects'",
            "query --csv 'from batch(1)'",
            "replay --txid 1 --print")) {
      Ran ran =
          finish(startUnder(List.of("sh", "-c", "exec script -qec \"$*\" /dev/null", "-"), command))
              .exits(0)
              .says("\\u009b2J", "©");
      assertThat(ran.err().replace("\r\n", "")).as(command).doesNotContainPattern("\\p{Cc}");
    }
  }
}
