package dev.txn.cli.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/**
 * The wrong results that 0.1.0 may have left behind are found by verify, and mended by a replay.
 */
class OldWrongResultsTest extends InFolder {
  private void unpack(String name) throws Exception {
    shell(
        "tar -xzf '%s' --no-same-owner --strip-components=1 %s"
            .formatted(
                Path.of("src/test/resources/states/wrong-results-of-0.1.0.tar.gz").toAbsolutePath(),
                name));
  }

  private void findAndMend(String name, String finding) throws Exception {
    unpack(name);
    txn("verify").exits(3).says(finding);
    txn("replay", "--txid", "1..", "--yes").exits(0);
    txn("verify").exits(0);
  }

  @Test
  void aRowThatWasLostToAnotherJsonKey() throws Exception {
    findAndMend("json-keys", "transaction 1: output \"sums\" has changed");
    assertThat(query("select n from sums order by n")).containsExactly("1", "10");
  }

  @Test
  void aRecordThatIsNeitherDeliveredNorRejected() throws Exception {
    findAndMend("rejects", "a record may be in neither");
    assertThat(query("select line from rejects")).containsExactly("2");
  }

  @Test
  void aKeyThatWasDeliveredTwice() throws Exception {
    findAndMend("dedupe", "other rejects or duplicates than the log has");
    assertThat(linesIn("out")).containsExactly("{\"a\":2,\"b\":20}", "{\"a\":2,\"b\":30}");
  }

  @Test
  void anOutputWithTheOlderInput() throws Exception {
    findAndMend("older-input", "output \"sums\" has other rows than the input in the log gives");
    assertThat(query("select n from sums")).containsExactly("500");
  }

  @Test
  void aNameThatWasKeptMaskedIsNotDeliveredSo() throws Exception {
    unpack("masked-name");
    environment.put("CUSTOMER_KEY", "acme-4711");
    txn("replay", "--file", "in/acme-4711/a").exits(0).says("has these rows already");
    assertThat(txn("inspect", "--txid", "1").exits(0).out()).doesNotContain("acme");
  }

  @Test
  void theFormatRisesWithTheFirstWriteAndNotBefore() throws Exception {
    unpack("rejects");
    txn("check").exits(0);
    txn("replay", "--txid", "1", "--dry-run").exits(0);
    pipeline(Files.readString(folder.resolve("pipeline.yaml")).replace("  out:", "  renamed:"));
    txn("run").exits(2);
    assertThat(folder.resolve(".txn/p/txn-state")).content().startsWith("txn-state 1 ");
    txn("adopt", "--yes").exits(0);
    assertThat(folder.resolve(".txn/p/txn-state")).content().startsWith("txn-state 2 ");
  }

  @Test
  void aSettingThatFormat1DidNotNoteIsNoDifference() throws Exception {
    unpack("older-input");
    pipeline(
        Files.readString(folder.resolve("pipeline.yaml"))
            .replace("n: bigint", "n: {type: bigint, from: other}"));
    txn("verify").exits(0);
  }
}
