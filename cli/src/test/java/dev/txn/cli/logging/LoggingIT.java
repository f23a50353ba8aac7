package dev.txn.cli.logging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import dev.txn.cli.RealProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoggingIT extends RealProcess {
  @Test
  void nothingIsLoggedOrLoadedUnlessItIsAskedFor() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    run();
    environment.put("TXN_JAVA_OPTS", "-Xlog:class+load:file=classes");
    assertThat(finish(start("run", "--quiet")).exits(0).err()).isEmpty();
    assertThat(Files.readString(folder.resolve("classes")))
        .contains("org.slf4j.LoggerFactory")
        .doesNotContain("java.util.logging.LogManager");
  }

  @Test
  void underJsonTheLinesAreObjectsOnStandardError() throws Exception {
    pipeline(IDS + TO_OUT);
    Ran ran =
        finish(
                startUnder(
                    List.of("sh", "-c", "\"$@\" >stdout", "sh"), "run", "--json", "--verbose"))
            .exits(0);
    assertThat(parse(Files.readString(folder.resolve("stdout"))).get("type").asString())
        .isEqualTo("summary");
    assertThat(ran.err().lines().map(InFolder::parse))
        .anySatisfy(
            line -> {
              assertThat(line.get("type").asString()).isEqualTo("log");
              assertThat(line.get("message").asString()).startsWith("loaded pipeline p");
            });
  }

  @Test
  void oneCommandInAShellMayBeVerbose() throws Exception {
    pipeline(IDS + TO_OUT);
    write("script", "run;\nrun --verbose;\nrun;\n");
    assertThat(
            finish(startUnder(List.of("sh", "-c", "\"$@\" <script", "sh"), "shell")).exits(0).err())
        .containsOnlyOnce("loaded pipeline p");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, org.postgresql.", "MARIADB, org.mariadb."})
  void aDriverLogsWithoutThePassword(Db.Kind kind, String logger) throws Exception {
    Db db = Db.create(kind, folder).with("user=tester&password=" + Db.PASSWORD);
    pipeline(IDS + "outputs:\n  t: {type: jdbc, table: t, url: '" + db.url() + "'}\n");
    ids("in/1", 1);
    assertThat(finish(start("run", "--verbose")).exits(0).says(" debug " + logger).err())
        .doesNotContain(Db.PASSWORD);
    ids("in/2", 2);
    environment.put("TXN_LOG", "trace");
    Ran traced = finish(start("run"));
    assertThat(traced.exit()).isZero();
    assertThat(traced.err())
        .contains(logger)
        .doesNotContain(Db.PASSWORD, "client.socket.impl.PacketWriter:");
  }

  @ParameterizedTest
  @CsvSource({"?password=hunter2", "/db?password=hunter2%zz"})
  void aDriverIsSilentAboutAUrlThatItCannotParse(String rest) throws Exception {
    pipeline(
        IDS
            + "outputs:\n  t: {type: jdbc, table: t, url: 'jdbc:postgresql://127.0.0.1"
            + rest
            + "'}\n");
    ids("in/1", 1);
    assertThat(finish(start("run")).err()).doesNotContain("hunter2", "org.postgresql");
    assertThat(finish(start("run", "--verbose")).err())
        .contains("loaded pipeline")
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "loud, neither LEVEL nor",
    "org.apache.kafka, neither LEVEL nor",
    "=debug, neither LEVEL nor",
    "a=b=debug, neither LEVEL nor",
    "org.apache.hc.client5.http.wire=debug, could not mask",
    "jdk.httpclient=info, could not mask"
  })
  void aWrongSettingIsRefused(String levels, String explanation) throws IOException {
    pipeline(IDS);
    environment.put("TXN_LOG", levels);
    txn("run").exits(2).says("TXN_LOG", levels, explanation);
    assertThat(folder.resolve(".txn")).doesNotExist();
  }
}
