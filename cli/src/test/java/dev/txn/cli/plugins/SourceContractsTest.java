package dev.txn.cli.plugins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpServer;
import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import dev.txn.testkit.FormatContract;
import dev.txn.testkit.SourceContract;
import dev.txn.testkit.StreamSourceContract;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Our own coordinators, emitters and formats, under the contracts that others' get. Kafka's and
 * S3's are with their servers.
 */
class SourceContractsTest {
  private static final List<Long> IDS = List.of(1L, 2L, 3L, 4L);
  private static final Map<String, List<Long>> STREAMS =
      Map.of("s0", List.of(2L, 4L), "s1", List.of(1L, 3L));
  private static final String COLUMNS = "columns: {id: bigint}";
  private static final String FILES =
      "coordinator: {type: files, path: in, settle: 0s, batch_files: 2}\n";
  private static final String RANGES = "coordinator: {type: sequence, start: 1, step: 2, end: 5}\n";
  private static final String SECONDS =
      "coordinator: {type: window, start: '1970-01-01T00:00:01Z', every: 2s, end:"
          + " '1970-01-01T00:00:05Z'}\n";
  private static final String CURSOR = "coordinator: {type: cursor, initial: 1}\n";

  private static String lines(long from, long to) {
    return LongStream.range(from, to).mapToObj(id -> "{\"id\":" + id + "}\n").collect(joining());
  }

  /** A source that is given by its YAML, after a script has filled it. */
  abstract static class Scripted extends InFolder implements SourceContract {
    private final String script;
    private final String yaml;

    Scripted(String script, String yaml) {
      this.script = script;
      this.yaml = yaml;
    }

    @Override
    public List<Long> fill() throws Exception {
      shell("mkdir in; for id in 1 2 3 4; do " + script + "; done");
      return SourceContractsTest.IDS;
    }

    @Override
    public String source() {
      return yaml;
    }
  }

  @Nested
  class JsonFiles extends Scripted {
    JsonFiles() {
      super("echo '{\"id\":'$id'}' >in/$id", FILES + "emitter: {type: jsonl}");
    }
  }

  @Nested
  class CsvFiles extends Scripted {
    CsvFiles() {
      super("printf 'id\\n%s\\n' $id | gzip >in/$id.gz", FILES + "emitter: {type: csv}");
    }
  }

  @Nested
  class ParquetFiles extends Scripted {
    ParquetFiles() {
      super("echo '{\"id\":'$id'}' >$id.jsonl", FILES + "emitter: {type: parquet}");
    }

    @Override
    public List<Long> fill() throws Exception {
      List<Long> ids = super.fill();
      pipeline(
          IDS.replace("in/*", "*.jsonl")
              + "outputs: {o: {type: files, path: in, format: parquet}}");
      run();
      return ids;
    }
  }

  @Nested
  class Tail extends Scripted {
    Tail() {
      super(
          "echo $id >>in/log",
          "coordinator: {type: tail, path: in, settle: 0s, batch_size: 4}\n"
              + "emitter: {type: lines, pattern: '(?<id>.+)', "
              + COLUMNS
              + "}");
    }
  }

  @Nested
  class ExecOverRanges extends Scripted {
    ExecOverRanges() {
      super(
          ":",
          RANGES
              + "emitter: {type: exec, format: csv, command: [sh, -c, 'echo id; seq $TXN_FROM"
              + " $((TXN_TO - 1))']}");
    }
  }

  @Nested
  class ExecOverWindows extends Scripted {
    ExecOverWindows() {
      super(
          ":",
          SECONDS
              + "emitter: {type: exec, format: csv, command: [sh, -c, 'echo id; seq $(date -d"
              + " $TXN_FROM +%s) $(($(date -d $TXN_TO +%s) - 1))']}");
    }
  }

  @Nested
  class ExecFromACursor extends Scripted {
    ExecFromACursor() {
      super(
          "echo '{\"id\":'$id'}' >in/$id",
          CURSOR
              + "emitter: {type: exec, command: [sh, -c, '! cat in/$TXN_CURSOR || expr $TXN_CURSOR"
              + " + 1 >$TXN_CURSOR_FILE']}");
    }
  }

  @Nested
  class Singer extends Scripted {
    Singer() {
      super(
          "echo '{\"type\":\"RECORD\",\"stream\":\"s\",\"record\":{\"id\":'$id'}}\n"
              + "{\"type\":\"STATE\",\"value\":{\"at\":'$id'}}' >>in/all",
          "coordinator: {type: cursor}\nemitter: {type: singer, batch_records: 1, "
              + COLUMNS
              + ", command: [sh, -c, 'at=0; [ -z \"$2\" ] || at=$(tr -dc 0-9 <\"$2\"); tail -n"
              + " +$((2 * at + 1)) in/all', tap]}");
    }
  }

  /** Answers /FROM/TO, with TO as the next cursor. */
  abstract static class Served extends InFolder implements SourceContract {
    private final String yaml;
    private HttpServer server;

    Served(String yaml) {
      this.yaml = yaml;
    }

    @Override
    public List<Long> fill() throws IOException {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.createContext(
          "/",
          exchange -> {
            String[] path = exchange.getRequestURI().getPath().split("/");
            long from = Long.parseLong(path[1]);
            long to = path.length > 2 ? Long.parseLong(path[2]) : Math.min(5, from + 2);
            exchange.sendResponseHeaders(200, 0);
            exchange
                .getResponseBody()
                .write(
                    ("{\"next\":"
                            + to
                            + ",\"data\":["
                            + lines(from, to).strip().replace('\n', ',')
                            + "]}")
                        .getBytes(UTF_8));
            exchange.close();
          });
      server.start();
      return SourceContractsTest.IDS;
    }

    @Override
    public String source() {
      return yaml.replace(
          "HTTP",
          "type: http, records: /data, url: 'http://127.0.0.1:" + server.getAddress().getPort());
    }

    @AfterEach
    void stop() {
      server.stop(0);
    }
  }

  @Nested
  class HttpOverRanges extends Served {
    HttpOverRanges() {
      super(RANGES + "emitter: {HTTP/{from}/{to}'}");
    }
  }

  @Nested
  class HttpOverWindows extends Served {
    HttpOverWindows() {
      super(SECONDS + "emitter: {HTTP/{from}/{to}', time_format: epoch}");
    }
  }

  @Nested
  class HttpFromACursor extends Served {
    HttpFromACursor() {
      super(CURSOR + "emitter: {HTTP/{cursor}', next_cursor: /next}");
    }
  }

  @Nested
  @ParameterizedClass
  @CsvSource({"SQLITE,''", "POSTGRES,'key: id'", "MARIADB,''"})
  class Tables extends InFolder implements SourceContract {
    @Parameter(0)
    Db.Kind kind;

    @Parameter(1)
    String key;

    private Db db;

    @Override
    public List<Long> fill() throws SQLException {
      db = Db.create(kind, folder);
      db.execute(
          "create table t (id bigint primary key, v bigint)",
          "insert into t values (1, 1), (2, 2), (3, 3), (4, 4)");
      return SourceContractsTest.IDS;
    }

    @Override
    public String source() {
      return "coordinator: {"
          + db.login()
          + ", table: t, cursor: v, batch_rows: 2, "
          + key
          + "}\nemitter: {type: jdbc}";
    }
  }

  @Nested
  @ParameterizedClass
  @ValueSource(strings = {"jsonl", "csv", "lines\npattern: '^(?<id>\\d+)$'"})
  class Formats extends InFolder implements FormatContract {
    @Parameter String name;

    @Override
    public String format() {
      return "format: " + name;
    }

    @Override
    public byte[] encode(List<Long> ids) {
      return ids.stream()
          .map(id -> name.equals("jsonl") ? lines(id, id + 1) : id + "\r\n")
          .collect(joining("", name.equals("csv") ? "id\r\n" : "", ""))
          .getBytes(UTF_8);
    }
  }

  /**
   * A source of two streams that is given by its YAML, after a script has added each $id to its
   * $stream.
   */
  abstract static class ScriptedStreams extends InFolder implements StreamSourceContract {
    private final String script;
    private final String yaml;

    ScriptedStreams(String script, String yaml) {
      this.script = script;
      this.yaml = yaml;
    }

    @Override
    public Map<String, List<Long>> fill() throws Exception {
      shell(
          "mkdir -p in/s0 in/s1; for id in 1 2 3 4; do stream=s$((id % 2)); " + script + "; done");
      return STREAMS;
    }

    @Override
    public String source() {
      return yaml;
    }
  }

  @Nested
  class StreamsOfFiles extends ScriptedStreams {
    StreamsOfFiles() {
      super(
          "echo '{\"id\":'$id'}' >in/$stream/$id",
          FILES.replace("path: in", "path: 'in/{stream}/*'") + "emitter: {type: jsonl}");
    }
  }

  @Nested
  class StreamsOfLogs extends ScriptedStreams {
    StreamsOfLogs() {
      super(
          "echo '{\"id\":'$id'}' >>in/$stream/log",
          "coordinator: {type: tail, path: 'in/{stream}/*', settle: 0s, batch_size: 10}\n"
              + "emitter: {type: jsonl}");
    }
  }

  @Nested
  class StreamsOfATap extends ScriptedStreams {
    StreamsOfATap() {
      super(
          "echo '{\"type\":\"RECORD\",\"stream\":\"'$stream'\",\"record\":{\"id\":'$id'}}\n"
              + "{\"type\":\"STATE\",\"value\":{\"at\":'$id'}}' >>in/all",
          "coordinator: {type: cursor}\n"
              + "emitter: {type: singer, batch_records: 2, command: [sh, -c, 'at=0; [ -z \"$2\" ]"
              + " || at=$(tr -dc 0-9 <\"$2\"); tail -n +$((2 * at + 1)) in/all', tap]}");
    }
  }

  /** One table has a cursor, and the other comes as complete batches. */
  @Nested
  @ParameterizedClass
  @CsvSource({"SQLITE", "POSTGRES"})
  class StreamsOfTables extends InFolder implements StreamSourceContract {
    @Parameter Db.Kind kind;
    private Db db;

    @Override
    public Map<String, List<Long>> fill() throws SQLException {
      db = Db.create(kind, folder);
      db.execute(
          "create table s0 (id bigint primary key)",
          "insert into s0 values (2), (4)",
          "create table s1 (id bigint)",
          "insert into s1 values (1), (3)");
      return STREAMS;
    }

    @Override
    public String source() {
      return "coordinator: {"
          + db.login()
          + ", tables: ['s*'], batch_rows: 1}\nemitter: {type: jdbc}\nstreams: {s0: {cursor: id}}";
    }
  }
}
