package dev.txn.cli.plugins;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** All the streams of a tap, with the orders of messages that real taps have. */
class SingerStreamsTest extends InFolder {
  private static final String TO_EACH = "outputs:\n  out: {type: files, path: 'out/{stream}'}\n";

  private void tap(String settings, String rest) throws IOException {
    pipeline(
        "name: p\n"
            + "retry: {attempts: 1}\n"
            + "coordinator: {type: cursor}\n"
            + "emitter: {type: singer, command: [sh, tap.sh]"
            + settings
            + "}\n"
            + rest);
    write("tap.sh", "cat messages");
  }

  private void catalog(String... streamsAndMetadata) throws IOException {
    write(
        "catalog.json",
        Stream.of(streamsAndMetadata)
            .map(each -> each.split(" ", 2))
            .map(
                each ->
                    "{'tap_stream_id':'db-%s','stream':'%1$s','metadata':[{'breadcrumb':[],'metadata':{%s}}]}"
                        .formatted(each[0], each[1]))
            .collect(joining(",", "{'streams':[", "]}"))
            .replace('\'', '"'));
  }

  /**
   * Spells messages: {@code a} is the SCHEMA of a, {@code a:1} a record, {@code a:1@7} one of
   * version 7, {@code a@7} ACTIVATE_VERSION, and JSON the bookmarks of a STATE.
   */
  private static String messages(String words) {
    return Stream.of(words.split(" "))
        .map(
            word -> {
              String[] parts = word.split("[:@]");
              String start =
                  "{'stream':'"
                      + parts[0]
                      + "',"
                      + (word.contains("@") ? "'version':" + parts[parts.length - 1] + "," : "");
              if (word.startsWith("{")) {
                return "{'type':'STATE','value':{'bookmarks':" + word + "}}";
              } else if (word.contains(":")) {
                return start + "'type':'RECORD','record':{'id':" + parts[1] + "}}";
              }
              return start
                  + (word.contains("@")
                      ? "'type':'ACTIVATE_VERSION'}"
                      : "'type':'SCHEMA','key_properties':['id'],'schema':{'properties':{'id':{'type':'integer'}}}}");
            })
        .collect(joining("\n", "", "\n"))
        .replace('\'', '"');
  }

  private Ran runGiving(String words) throws IOException {
    write("messages", messages(words));
    return run();
  }

  @Test
  void eachStreamHasItsKeyItsTypesAndItsOwnRepeats() throws IOException {
    // A state output refuses a stream that has no key.
    tap("", TO_EACH + "  latest: {type: state, table: '{stream}'}\n");
    runGiving("a b a:1 b:1 a:2 {'a':{'id':2},'b':{'id':1}}");
    runGiving("a b a:2 b:1 {'a':{'id':2},'b':{'id':1}}").says("nothing new");
    runGiving("b b:1 b:2 {'a':{'id':2},'b':{'id':2}}");
    runGiving("a a:2 a:3 {'a':{'id':3},'b':{'id':2}}");

    assertThat(idsIn("out/a")).containsExactly(1L, 2L, 3L);
    assertThat(idsIn("out/b")).containsExactly(1L, 2L);

    txn("replay", "--txid", "1..").exits(0);
    txn("verify").exits(0);
  }

  /**
   * A bar ends a run. In order: a database tap, Meltano's SDK, an API tap, an emptied table, an
   * incremental tap, and one that begins with a bookmark.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      value = {
        ";a a@1 a:1@1 a:2@1 a@1|a a:2@2 a:3@2 a@2|a a:2@3 a:3@3 a@3;[2, 3];2",
        ";a a@1 a:1@1 a:2@1 {'a':{}}|a a@2 a:2@2 a:3@2 {'a':{}}|a a@3 a:2@3 a:3@3;[2, 3];2",
        "'replication-method':'FULL_TABLE';a a:1 a:2|a a:2 a:3|a a:2 a:3;[2, 3];2",
        ";a a:1@1 a@1|a a@2;[];2",
        ";a a@1 a:1@1 {'a':{'version':1,'id':1}}|a a@1 a:2@1 {'a':{'version':1,'id':2}}|a a@1;[1,"
            + " 2];2",
        "'replication-method':'FULL_TABLE','forced-replication-method':'INCREMENTAL';a a@1 a:1@1|a"
            + " a@2 a:2@2 a@2;[1, 2];2"
      })
  void onlyAFullTableSyncReplacesTheRows(String metadata, String runs, String ids, int transactions)
      throws IOException {
    catalog("a " + requireNonNullElse(metadata, ""));
    tap(", catalog: catalog.json", TO_EACH);
    for (String words : runs.split("\\|", -1)) {
      runGiving(words);
    }
    assertThat(idsIn("out")).hasToString(ids);
    assertThat(ofTransactions("status")).hasSize(transactions);
  }

  @Test
  void aSyncThatWasInterruptedAndResumedRemovesNoRow() throws IOException {
    catalog("a 'replication-method':'FULL_TABLE'");
    tap(", catalog: catalog.json", TO_EACH);
    runGiving("a a:1@1 a:2@1 a@1");
    runGiving("a a:3@2 {'db-a':{'version':2,'xmin':3}}").says("did not finish the sync");
    runGiving("a a:4@2 {'db-a':{'version':2,'xmin':null}} a@2")
        .says("went on from an earlier sync");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
    runGiving("a {'db-a':{'version':3,'xmin':null}} a:3@3 a:4@3 a@3");
    assertThat(idsIn("out")).containsExactly(3L, 4L);
    runGiving("a").says("it sent no record");
    assertThat(idsIn("out")).containsExactly(3L, 4L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      value = {";a b b:1 a:1 b:2 a:2", ",'parent-tap-stream-id':'db-a';a b a:1 a:2 b:1 b:2"})
  void theChildOfAnIncrementalStreamIsNeverComplete(String parent, String first)
      throws IOException {
    catalog(
        "a 'replication-method':'INCREMENTAL'",
        "b 'replication-method':'FULL_TABLE'" + requireNonNullElse(parent, ""));
    tap(", catalog: catalog.json", TO_EACH);
    runGiving(first + " {'db-a':{'id':2}}");
    runGiving("a b b:3 a:3 {'db-a':{'id':3}}")
        .says("stream b", "changed rows of an incremental stream");
    assertThat(idsIn("out/b")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void theUserHasTheLastWord() throws IOException {
    tap("", TO_EACH);
    runGiving("a a:1 a:2 {'a':{}} b b:1@1 b@1");
    runGiving("a a:2 a:3 {'a':{}}").says("stream a", "keeps no bookmark", "\"complete: true\"");
    tap("", "streams: {a: {complete: true}, b: {complete: false}}\n" + TO_EACH);
    runGiving("a a:2 a:3 {'a':{}} b b:2@2 b@2");
    assertThat(idsIn("out/a")).containsExactly(2L, 3L);
    assertThat(idsIn("out/b")).containsExactly(1L, 2L);
  }

  @Test
  void oneStreamThatIsCompleteKeepsItsUnchangedRecords() throws IOException {
    tap(", stream: a, complete: true, batch_records: 1", TO_OUT);
    runGiving("a a:1 {'a':1} a:2");
    runGiving("a a:2 {'a':2} a:3");
    assertThat(idsIn("out")).containsExactly(2L, 3L);
  }

  @Test
  void batchRecordsNeverStopsTheTapWithinAWholeTable() throws IOException {
    catalog("a 'replication-method':'FULL_TABLE'", "b 'replication-method':'INCREMENTAL'");
    tap(", catalog: catalog.json, batch_records: 1", TO_EACH);
    write("first", messages("a a:1@1 {'x':1} a:2@1 a@1 b b:1 {'x':2} b:2 {'x':3}"));
    write("second", messages("b b:2 {'x':3} a a:2@2 {'x':4} a:3@2 a@2"));
    write("tap.sh", "if [ \"$3\" = --state ]; then cat second; else cat first; fi");
    run().says("2 transactions committed");
    assertThat(idsIn("out/a")).containsExactly(2L, 3L);
    assertThat(idsIn("out/b")).containsExactly(1L, 2L);
  }

  @Test
  void aTapThatFailsDeliversNoStream() throws IOException {
    tap("", TO_EACH);
    write("messages", messages("a a:1@1 a@1 b b:1"));
    write("tap.sh", "cat messages; exit 1");
    txn("run").exits(1).says("sh exited with 1");
    assertThat(folder.resolve("out")).doesNotExist();
  }

  @Test
  void aNameReachesAFolderAProgramAndStandardOutputAsText() throws IOException {
    String name = "../$(touch${IFS}x);`id`";
    tap(
        "",
        TO_EACH
            + """
              program: {type: exec, streams: "*", command: [sh, -c, 'printf "%s\\n" "$TXN_STREAM {stream}" >>given']}
              table: {type: exec, env: {TABLE: "t_{stream}"}, command: [sh, -c, 'printf "%s\\n" "$TABLE" >>given']}
              printed: {type: stdout, streams: "*"}
            """);
    assertThat(runGiving(name + " " + name + ":1").out())
        .isEqualTo("{\"_stream\":\"" + name + "\",\"id\":1}\n");
    assertThat(Files.readAllLines(folder.resolve("given")))
        .containsOnly(name + " {stream}", "t_" + name);
    assertThat(idsIn("out/%2E.%2F" + name.substring(3))).containsExactly(1L);
    assertThat(folder.resolve("x")).doesNotExist();
  }
}
