package dev.txn.cli.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Cutter;
import dev.txn.cli.Server;
import dev.txn.cli.files.Archives;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class S3SourceIT extends WithS3 {
  @Test
  void theExampleRunsFromTheDistribution() throws Exception {
    environment.putAll(Map.of("BUCKET", bucket, "AWS_ENDPOINT_URL", ENDPOINT));
    runExample("s3");
  }

  @Test
  void aPrefixOf2500ObjectsIsReadWhole() throws IOException {
    LongStream.range(0, 2500)
        .parallel()
        .forEach(id -> put("in/" + id / 1200 + "/" + (10_000 + id), id));
    pipeline(reading("in", "") + TO_OUT);
    run().says("3 transactions");
    run().says("nothing new");
    assertThat(idsIn("out")).isEqualTo(LongStream.range(0, 2500).boxed().toList());
  }

  @Test
  void globsOddNamesAndPackingsAreAsForFilesAndItsOwnOutputIsLeftOut() throws IOException {
    put("a+b %41&<é>.jsonl", 1);
    put("deep/er/b.jsonl.gz", gzip("{\"id\":2}\n"));
    put("c.jsonl.part", 8);
    put(".hidden/d.jsonl", 9);
    put("empty.jsonl", new byte[0]);
    pipeline(reading("**/*.jsonl*", "") + writing("out", "partition_by: id"));
    run().says("2 records");
    run().says("nothing new");
    assertThat(keysIn("out/"))
        .containsExactly("out/id=1/p-0000000001.jsonl", "out/id=2/p-0000000001.jsonl");

    put("cut.jsonl.gz", Arrays.copyOf(gzip("{\"id\":3}\n"), 15));
    put("later.jsonl", 4);
    for (int run = 0; run < 2; run++) {
      txn("run").exits(3).says("cut.jsonl.gz is cut short");
      assertThat(idsUnder("out/")).containsExactly(1L, 2L, 4L);
    }
    put("cut.jsonl.gz", gzip("{\"id\":3}\n"));
    run();
    put("wrong.jsonl", "bad\n".getBytes(UTF_8));
    txn("run").exits(1);
    put("wrong.jsonl", 5);
    run().says("has changed since transaction 4 was planned");
    run().says("nothing new");
    assertThat(idsUnder("out/")).containsExactly(1L, 2L, 3L, 4L, 5L);
  }

  @Test
  void theMembersOfAZipAreReadInPartsOfOneVersion() throws IOException {
    pipeline(reading("in", "members: '*.jsonl*', on_change: replace") + TO_OUT);
    byte[] zip =
        Archives.zip("b.jsonl.gz", gzip("{\"id\":2}\n"), "README", "x", "a.jsonl", "{\"id\":1}\n");
    put("in/a.zip", Arrays.copyOf(zip, 100));
    put("in/b.xz", Archives.compress("xz", "{\"id\":3}\n"));
    txn("run").exits(3).says("a.zip is cut short");
    put("in/a.zip", zip);
    run();
    assertThat(idsIn("out")).containsExactly(3L, 1L, 2L);
    put("in/a.zip", Archives.zip("a.jsonl", "{\"id\":1}\n", "b.jsonl", "{\"id\":4}\n"));
    run();
    put("in/a.zip", Archives.zip("b.jsonl", "{\"id\":4}\n", "a.jsonl", "{\"id\":1}\n"));
    run().says("nothing new");
    txn("verify").exits(0);
    assertThat(idsIn("out")).containsExactly(3L, 1L, 4L);
  }

  @Test
  void aWorkbookIsReadAsFromAFolder() throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (Workbook book = new Workbook(file, "test", null)) {
      Worksheet sheet = book.newWorksheet("s");
      sheet.value(0, 0, "id");
      sheet.value(1, 0, 7);
    }
    pipeline(reading("in", "").replace("jsonl", "xlsx") + TO_OUT);
    put("in/a.xlsx", Arrays.copyOf(file.toByteArray(), 100));
    txn("run").exits(3).says("a.xlsx is cut short");
    put("in/a.xlsx", file.toByteArray());
    run();
    txn("verify").exits(0);
    assertThat(idsIn("out")).containsExactly(7L);
  }

  @Test
  void anObjectThatIsCutShortAndThenPutBackIsNotReadTwice() throws IOException {
    pipeline(reading("in", "on_change: append") + TO_OUT);
    put("in/a.gz", gzip("{\"id\":1}\n"));
    run();
    put("in/a.gz", Arrays.copyOf(gzip("{\"id\":2}\n"), 15));
    txn("run").exits(3).says("a.gz is cut short");
    put("in/a.gz", gzip("{\"id\":1}\n"));
    run().says("nothing new");
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void anObjectThatHasChangedIsReportedOrReplacesItsRows() throws IOException {
    put("in/a", 1);
    pipeline(reading("in/a", "") + TO_OUT);
    run();
    put("in/a", gzip("{\"id\":1}\n"));
    run().says("nothing new");

    put("in/a", 2);
    txn("run").exits(3).says("in/a has changed since transaction 1");
    txn("replay", "--txid", "1").exits(3).says("has changed");
    txn("verify").exits(3);
    pipeline(reading("in/a", "on_change: replace") + TO_OUT);
    run();
    txn("verify").exits(0);
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void committedObjectsAreMovedOrDeletedAndTheirNamesAreNewAgain(boolean moves) throws Exception {
    pipeline(
        reading(
                "in/",
                moves ? "after: move, move_to: 's3://" + bucket + "/in/done'" : "after: delete")
            + TO_OUT);
    for (int id = 1; id <= 2; id++) {
      put("in/x/a b.jsonl", id);
      assertThat(run().remarks()).isEmpty();
    }
    run().says("nothing new");
    assertThat(keysIn("in/"))
        .isEqualTo(moves ? List.of("in/done/x/a b-2.jsonl", "in/done/x/a b.jsonl") : List.of());
    shell("rm out/*");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    txn("replay", "--txid", "1..", "--accept-changed", "--yes").exits(moves ? 0 : 3);
    txn("prune", "--before", "99", "--yes").exits(0);
    txn("replay", "--txid", "1..").exits(moves ? 0 : 3);
  }

  /**
   * The object changes before the removal looks at it, or between that look and the delete or copy.
   */
  @ParameterizedTest
  @CsvSource({"false,HEAD", "true,HEAD", "false,DELETE", "true,DELETE", "true,PUT"})
  void anObjectThatGrowsBeforeItsRemovalIsReportedAndNeitherRemovedNorReadTwice(
      boolean moves, String before) throws Exception {
    String grown = "{\"id\":1}\n{\"id\":2}\n";
    put("in/a", 1);
    try (S3StandIn standIn = new S3StandIn(PORT)) {
      pipeline(
          reading(
                      "in/",
                      moves ? "after: move, move_to: 's3://" + bucket + "/done'" : "after: delete")
                  .replace(":" + PORT, ":" + standIn.port())
              + TO_OUT);
      standIn.before(before, () -> put("in/a", grown.getBytes(UTF_8)));
      run();
      txn("run").exits(3).says("in/a has changed since transaction 1");
      assertThat(get("in/a")).isEqualTo(grown);
      assertThat(idsUnder("done/")).doesNotContain(2L);
      delete("in/a");
      run();
      put("in/a", 2);
      run();
    }
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    assertThat(keysIn("in/")).isEmpty();
  }

  @Test
  void aPipelineFollowsTheReplaysOfTheOneWhoseObjectsItReads() throws IOException {
    String upstream =
        IDS.replace("name: p", "name: a") + writing("mid", "partition_by: [part], sql: 'SQL'");
    ids("a/in/1", 1, 2);
    write("a/pipeline.yaml", upstream.replace("SQL", "select id, id as part from batch"));
    txn("run", "a").exits(0);
    pipeline(reading("mid", "on_change: replace") + TO_OUT);
    txn("check").exits(0).says("is another pipeline's output");
    run();
    pipeline(reading("mid", "on_change: replace, on_missing: remove") + TO_OUT);
    for (String rows :
        List.of(
            "1 as part from batch", "1 as part from batch where false", "id as part from batch")) {
      write("a/pipeline.yaml", upstream.replace("SQL", "select id, " + rows));
      txn("replay", "a", "--txid", "1", "--yes").exits(0);
      run();
      assertThat(idsIn("out")).containsExactlyInAnyOrderElementsOf(idsUnder("mid/"));
      txn("verify").exits(0);
    }
    assertThat(idsIn("out")).hasSize(2);
  }

  @Test
  void aVanishedObjectIsReportedOrRemovedButAnEmptyPrefixTakesNoRowsOut() throws IOException {
    put("in/a", 1);
    put("in/b", 2);
    pipeline(reading("in", "on_missing: report") + TO_OUT);
    run();
    delete("in/a");
    txn("run").exits(3).says("in/a is gone or empty");
    pipeline(reading("in", "on_change: replace, on_missing: remove") + TO_OUT);
    run();
    delete("in/b");
    txn("run").exits(3).says("may be out of reach");
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @Test
  void aConnectionThatBreaksIsTakenUpForTheSameVersionOnly() throws Exception {
    byte[] content =
        LongStream.range(0, 100_000)
            .mapToObj(id -> "{\"id\":" + id + "}\n")
            .collect(joining())
            .getBytes(UTF_8);
    put("in/a", content);
    try (Cutter cutter = new Cutter(PORT)) {
      pipeline(
          reading("in", "")
                  .replace(":" + PORT, ":" + cutter.port())
                  .replace("attempts: 2", "attempts: 1")
              + TO_OUT);
      cutter.cutAnswerAt("{\"id\":50000}", () -> {});
      run();
      assertThat(cutter.cuts).hasValue(1);
      assertThat(idsIn("out")).isEqualTo(LongStream.range(0, 100_000).boxed().toList());

      put("in/b", content);
      cutter.cutAnswerAt(
          "{\"id\":50000}",
          () -> put("in/b", new String(content, UTF_8).replace('9', '8').getBytes(UTF_8)));
      txn("run").exits(1).says("in/b changed while it was read");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "InvalidObjectState,The operation is not valid for the storage class,is archived",
    "AccessDenied,User: t is not authorized to perform: kms:Decrypt on resource: k,encrypted with a"
        + " KMS key"
  })
  void aRefusalThatIsNotAboutTheCredentialsNamesItsCause(String code, String message, String cause)
      throws Exception {
    put("in/a", 1);
    try (S3StandIn standIn = new S3StandIn(PORT)) {
      pipeline(reading("in", "").replace(":" + PORT, ":" + standIn.port()) + TO_OUT);
      standIn.refuse("GET \\S*/in/a ", 1, () -> {}, 403, code, message);
      assertThat(txn("run").exits(1).says("in/a", cause).err()).doesNotContain("the clock");
      run();
    }
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aProfileMadeByAwsLoginSignsTheRequests() throws Exception {
    String session = "arn:aws:iam::000000000000:user/tester";
    String key =
        HexFormat.of()
            .formatHex(MessageDigest.getInstance("SHA-256").digest(session.getBytes(UTF_8)));
    Path token =
        write(
            "cache/" + key + ".json",
            """
            {"accessToken": {"accessKeyId": "from-login", "secretAccessKey": "fake-secret", "sessionToken": "fake-token",
                             "accountId": "000000000000", "expiresAt": "2999-01-01T00:00:00Z"},
             "clientId": "fake", "refreshToken": "fake", "dpopKey": "fake", "tokenType": "fake"}
            """);
    try (S3StandIn standIn = new S3StandIn(PORT)) {
      environment.keySet().removeAll(List.of("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"));
      environment.putAll(
          Map.of(
              "AWS_CONFIG_FILE",
                  write(
                          "config",
                          "[default]\nregion = us-east-1\nlogin_session = " + session + "\n")
                      .toString(),
              "AWS_SHARED_CREDENTIALS_FILE", write("credentials", "").toString(),
              "AWS_LOGIN_CACHE_DIRECTORY", folder.resolve("cache").toString(),
              "AWS_REGION", "us-east-1",
              "AWS_ENDPOINT_URL", "http://127.0.0.1:" + standIn.port()));
      pipeline(reading("in", "").replace(":" + PORT, ":" + standIn.port()) + TO_OUT);
      // The store does not know this key, so the stand-in answers for it.
      standIn.refuse("(?s).*Credential=from-login/", 9, () -> {}, 400, "SignedByTheSession", "");
      finish(start("run")).exits(1).says("SignedByTheSession");
      Files.delete(token);
      finish(start("run")).exits(1).says("session has ended", "aws login");
    }
  }

  @Test
  void whatCannotBeReachedOrIsRefusedIsNamedAndMovesNothing() throws IOException {
    put("in/a", 1);
    String yaml = reading("in", "") + TO_OUT;
    pipeline(yaml.replace(":" + PORT, ":" + Server.freePort()));
    txn("run").exits(1).says("Connection refused");
    pipeline(yaml.replace(bucket, "no-such-bucket"));
    txn("run").exits(1).says("NoSuchBucket");
    pipeline(yaml.replace("s3://", "gs://"));
    txn("run").exits(2).says("a local path");
    pipeline(IDS + TO_OUT);
    txn("run").exits(2).says("\"files on s3\", which mean nothing to \"files\"");
    pipeline(yaml);
    environment.put("AWS_SECRET_ACCESS_KEY", "not-the-secret");
    txn("check").exits(2).says("HTTP 403", "SignatureDoesNotMatch");
    assertThat(inspect().get("last_txid").asInt()).isZero();
  }
}
