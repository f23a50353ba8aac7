package dev.txn.cli.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SingerTest extends InFolder {
  /** Gives ids up to the one in the file "last", with a STATE after every third. */
  private static final String TAP =
      """
      from=0; [ "$1" != --state ] || from=$(tr -dc 0-9 <"$2")
      record() { echo '{"type": "RECORD", "stream": "'${2:-orders}'", "record": {"id": '$1', "price": 0.10, "at": "2026-01-31T08:00:00+01:00"}}'; }
      state() { echo '{"value": {"id": '$1'}, "type": "STATE"}'; }
      echo '{"type": "SCHEMA", "stream": "orders", "key_properties": ["id"], "schema": {"properties": {"id": {"type": "integer"},' \\
        '"price": {"type": ["null", "number"], "multipleOf": 0.01}, "at": {"anyOf": [{"type": "string", "format": "date-time"}, {"type": "null"}]}, "note": {"type": "string"}}}}'
      for id in $(seq $((from + 1)) $(cat last)); do
        record $id
        [ $((id % 3)) != 0 ] || state $id
        if [ -e die-at-$id ]; then printf '{"type": "REC'; kill -9 $$; fi
      done
      """;

  private void tap(String script, String settings, int last) throws IOException {
    write("tap.sh", script);
    write("last", "" + last);
    pipeline(
        "retry: {attempts: 1}\n"
            + "coordinator: {type: cursor}\n"
            + "emitter: {type: singer, command: [sh, tap.sh]"
            + settings
            + "}\n"
            + TO_OUT);
  }

  private void assertArrived(long last) throws IOException {
    assertThat(idsIn("out")).isEqualTo(LongStream.rangeClosed(1, last).boxed().toList());
  }

  @Test
  void theSchemaGivesTheColumnsAndTheStateIsTheCursor() throws IOException {
    tap(TAP, "", 3);
    run().says("id bigint, price decimal(38,2), at timestamptz, note varchar");
    run().says("nothing new");
    assertThat(linesIn("out").get(0))
        .isEqualTo("{\"id\":1,\"price\":0.10,\"at\":\"2026-01-31T07:00:00Z\",\"note\":null}");
    assertThat(inspect().at("/transactions/0/metadata/to").asString()).isEqualTo("{\"id\": 3}");
    txn("replay", "--txid", "1").exits(0).says("has these rows already");
  }

  @ParameterizedTest
  @CsvSource({"'',0", "', batch_records: 2',6"})
  void aTapThatIsKilledBetweenTwoStatesGivesEachRecordOnce(String settings, int committedBefore)
      throws IOException {
    tap(TAP, settings, 12);

    write("die-at-8", "");
    txn("run").exits(1).says("sh exited with 137");
    assertArrived(committedBefore);
    Files.delete(folder.resolve("die-at-8"));
    run();
    assertArrived(12);
  }

  @ParameterizedTest
  @CsvSource({"5888E888888888888880", "1e-999", "0", "-0.01"})
  void aStepThatIsNoUsableNumberLeavesTheColumnADouble(String step) throws IOException {
    tap(TAP.replace("0.01}", step + "}"), "", 3);
    run().says("price double");
    assertArrived(3);
  }

  @Test
  void recordsAfterTheLastStateComeOnce() throws IOException {
    tap(TAP, "", 5);
    run();
    run().says("nothing new");
    write("last", "10");
    run();
    assertArrived(10);
  }

  @Test
  void aTapThatReadsFromItsBookmarkInclusivelyRepeatsNothing() throws IOException {
    tap(TAP.replace("$((from + 1))", "$((from ? from : 1))"), "", 3);
    run();
    run().says("nothing new");
    write("last", "6");
    run();
    assertArrived(6);
  }

  @Test
  void aTapWithNoStateIsReadOnceARunWithAWarning() throws IOException {
    tap(TAP.replace("state $id", ":"), "", 300);
    run().says("may give them again", "1 transaction committed");
    assertArrived(300);
  }

  @Test
  void oneStreamOfSeveralHasToBeChosen() throws IOException {
    String two = TAP.replace("record $id\n", "record $id; record 0 users\n");
    tap(two, "", 3);
    txn("run").exits(1).says("\"users\"", "\"stream\"");
    tap(two, ", stream: ordres", 3);
    txn("run").exits(1).says("no stream \"ordres\"", "choose from: orders");
    tap(two, ", stream: orders", 3);
    run();
    assertArrived(3);
  }

  @Test
  void aLineThatIsNoMessageIsNamed() throws IOException {
    tap("echo Starting sync\n" + TAP, ", config: absent.json", 3);
    txn("check").exits(2).says("--config cannot be read");
    txn("run").exits(1).says("line 1 of sh is not JSON");
  }

  /**
   * Runs a tap that prints these messages. A word is a record whose id is 1, and a digit a STATE.
   */
  private Ran runGiving(String keys, String... messages) throws IOException {
    StringBuilder lines =
        new StringBuilder(
            "{'type':'SCHEMA','stream':'s','key_properties':["
                + keys
                + "],'schema':{'properties':{'id':{'type':'integer'},'v':{'type':'string'}}}}");
    for (String message : messages) {
      lines.append('\n');
      if (message.matches("[A-Z]")) {
        lines.append("{'type':'RECORD','stream':'s','record':{'id':1,'v':'" + message + "'}}");
      } else if (message.matches("[\\d.e]+")) {
        lines.append("{'type':'STATE','value':{'at':" + message + "}}");
      } else {
        lines.append(message);
      }
    }
    write("messages", lines.toString().replace('\'', '"'));
    tap("cat messages", "", 0);
    return run();
  }

  private String values() throws IOException {
    return linesIn("out").stream()
        .map(line -> parse(line).get("v").asString())
        .collect(Collectors.joining());
  }

  private String cursor() {
    return inspect()
        .get("transactions")
        .valueStream()
        .reduce((first, last) -> last)
        .orElseThrow()
        .at("/metadata/to")
        .asString();
  }

  /** A bar ends a run. */
  @ParameterizedTest
  @CsvSource({
    "A 1 B 2 A 3,ABA",
    "A 1|B 2 A 3,ABA",
    "A 1 B 2|A 3,ABA",
    "A 1|B 2|A 3,ABA",
    "A 1|A B 2 A 3|A,ABA",
    "A 1 B|A 2,ABA",
    "A 1 B 2|A 3 B 4,ABAB",
    "1 A B|A B 2|B C 3,ABC"
  })
  void aRecordThatChangesBackArrivesAgain(String runs, String expected) throws IOException {
    for (String messages : runs.split("\\|", -1)) {
      runGiving("'id'", messages.split(" "));
    }
    assertThat(values()).isEqualTo(expected);
  }

  @Test
  void anEarlierVersionThatMayBeARepeatIsDeliveredWithAWarning() throws IOException {
    runGiving("'id'", "A", "B", "1");
    runGiving("'id'", "A", "B", "2").says("an earlier version of a record");
    assertThat(values()).isEqualTo("ABAB");
  }

  @ParameterizedTest
  @CsvSource({"1767225600.000000001,1767225600.000000002", "1e400,2e400", "1,1e99999999999"})
  void statesThatNoDoubleTellsApartDiffer(String first, String second) throws IOException {
    runGiving("", "A", first);
    runGiving("", "B", second);
    assertThat(cursor()).isEqualTo("{\"at\":" + second + "}");
  }

  @Test
  void theLastStateIsKeptEvenIfItIsTheFirstOneAgain() throws IOException {
    runGiving("", "0");
    runGiving("", "1", "A", "2", "0");
    assertThat(cursor()).isEqualTo("{\"at\":0}");
    runGiving("", "1", "A", "2", "0").says("nothing new");
    assertThat(values()).isEqualTo("A");
  }

  /** As many taps do, it moves its real bookmark only in a STATE of its own at the very end. */
  @Test
  void aBatchThatEndsAtTheLastRecordKeepsTheStatesAfterIt() throws IOException {
    tap(
        TAP.replace("state $id", "echo '{\"type\":\"STATE\",\"value\":{\"busy\":true}}'")
            + "state $(cat last)",
        ", batch_records: 3",
        3);
    run();
    assertThat(inspect().at("/transactions/0/metadata/to").asString()).isEqualTo("{\"id\": 3}");
    assertArrived(3);
    txn("replay", "--txid", "1").exits(0).says("has these rows already");
  }

  /** The whole table in each run, under a new version. */
  private void fullTable(String keys, int last) throws IOException {
    tap(
        TAP.replace("[\"id\"]", keys)
                .replace(
                    "for id in $(seq $((from + 1))",
                    "echo >>runs; version=$(wc -l <runs)\n"
                        + "echo '{\"type\":\"ACTIVATE_VERSION\",\"stream\":\"orders\",\"version\":'$version'}'\n"
                        + "for id in $(seq 1")
            + "state $version",
        "",
        last);
  }

  @ParameterizedTest
  @ValueSource(strings = {"[]", "[\"id\"]"})
  void aNewVersionOfATableRepeatsNoRecord(String keys) throws IOException {
    fullTable(keys, 4);
    run();
    run();
    write("last", "5");
    run();
    assertArrived(5);
  }

  @Test
  void aNewVersionOfATableTooLargeToRememberComesWholeWithAWarning() throws IOException {
    fullTable("[\"id\"]", 300);
    assertThat(run().err()).doesNotContain("whole stream");
    run().says("gave the whole stream again", "\"dedupe\"");
    assertThat(idsIn("out")).hasSize(600);
  }

  @Test
  void aTapThatSelectsNoStreamFailsUntilItGetsItsCatalogTheWayItWants() throws IOException {
    String old =
        "if [ \"$1\" != --properties ]; then echo '{\"type\":\"STATE\",\"value\":{}}'; exit; fi;"
            + " shift 2\n"
            + TAP;
    write("catalog.json", "{}");
    tap(old, ", catalog: catalog.json", 3);
    txn("run").exits(1).says("selected no stream", "\"properties\"");
    tap(old, ", properties: catalog.json", 3);
    run();
    assertArrived(3);
    tap(old, "", 3);
    run().says("selected no stream");
  }
}
