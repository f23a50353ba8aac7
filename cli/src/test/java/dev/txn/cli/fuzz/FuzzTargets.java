package dev.txn.cli.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.Framing;
import dev.txn.api.source.ByteInput;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.plugin.Plugins;
import dev.txn.engine.rows.ChunkWriter;
import dev.txn.engine.rows.DecodeOptions;
import dev.txn.engine.rows.FieldObserver;
import dev.txn.engine.yaml.PipelineFile;
import dev.txn.plugins.files.drop.Unpacker;
import dev.txn.plugins.files.source.FileInput;
import dev.txn.plugins.http.paging.JsonRecords;
import dev.txn.plugins.http.paging.Records;
import dev.txn.plugins.postgres.protocol.Message;
import dev.txn.plugins.postgres.protocol.MessageDecoder;
import dev.txn.plugins.postgres.values.ArrayText;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import tools.jackson.core.JacksonException;

/**
 * The parsers that txn has written, for scripts/fuzz. Each may refuse its input, and must do
 * nothing else: no other exception, no hang, no great memory. The first byte of an input chooses
 * among settings.
 */
public final class FuzzTargets {
  private static final Path NOWHERE = Path.of("/nonexistent");
  private static final Plugins PLUGINS = Plugins.find(NOWHERE, "");
  private static final String TAIL = "coordinator: {type: tail, path: x}\nemitter: ";
  private static final String TYPES =
      "{a: bigint, b: varchar, c: 'decimal(9,2)', d: timestamptz, e: json}";

  private static final List<Pipeline> FORMATS =
      Stream.of(
              "jsonl",
              "jsonl, columns: " + TYPES,
              "jsonl, encoding: auto",
              "jsonl, records: /e, columns: {a: {type: json, from: [/a/0, /b]}}",
              "logfmt",
              "logfmt, columns: " + TYPES,
              "csv",
              "csv, columns: " + TYPES,
              "csv, header: false, columns: " + TYPES,
              "csv, decimal: ',', encoding: utf-16le",
              "csv, skip: 1, encoding: windows-1252",
              "csv, quote: none, escape: '\\', comment: '#', skip_after_header: 1",
              "csv, escape: '\\', delimiter: tab",
              "csv, skip_footer: 2",
              "lines, pattern: combined",
              "lines, pattern: common",
              "lines, pattern: vhost_combined, trailing_fields: [a, b]",
              "lines, pattern: syslog",
              "lines, pattern: syslog, columns: {ts: timestamp, priority: int, structured_data:"
                  + " text}",
              "lines, record_start: '^a', pattern: '(?<x>a+)(?<y>.*)'")
          .map(emitter -> load(TAIL + "{type: " + emitter + "}"))
          .toList();
  private static final Pipeline VALUES =
      load(
          TAIL
              + "{type: jsonl, columns: {a: boolean, b: integer, c: bigint, d: hugeint, e: double,"
              + " f: 'decimal(38,9)', g: date, h: timestamp, i: timestamptz, j: json, k: {type:"
              + " timestamptz, format: ['%d.%m.%Y %H:%M:%S.%f %z', '%s']}, l: {type: date, format:"
              + " '%y%j'}, m: {type: 'decimal(18,2)', thousands: ., currency: EUR}, n: {type:"
              + " timestamptz, format: epoch_ns, round: down}, o: {type: timestamptz, zone:"
              + " Europe/Berlin, format: '%b %e %T'}, p: {type: timestamptz, zone: Asia/Tehran,"
              + " nulls: NA}, q: uuid, r: time, s: blob, t: smallint, u: float, w: 'struct(a"
              + " date, b map(varchar, decimal(4,1)[]))[]'}}");
  private static final List<Pipeline> TOPICS =
      Stream.of("jsonl", "csv", "lines")
          .map(
              format ->
                  load(
                      "coordinator: {type: kafka, brokers: 'b:1', topics: t}\n"
                          + "emitter: {type: kafka, include: [key, headers, time], format: "
                          + format
                          + "}"))
          .toList();

  private static final Pipeline WORKBOOKS = load(TAIL + "{type: xlsx}");

  /** What the search starts from. */
  private static final Map<String, List<String>> SEEDS =
      Map.of(
          "formats",
          List.of(
              "{\"a\":1,\"b\":\"x\\u00e9\",\"c\":1.5,\"d\":\"2026-01-31T08:00:00Z\",\"e\":[{}]}\n",
              "[{\"a\":1},\n{}]",
              "{\n \"e\": [{\"a\":[1]}]\n}{\"e\":[]}",
              "a=1 b=\"x\\u00e9\\n\" b= f\n",
              "<34>1 2026-01-31T08:00:00Z h p 1 m [a b=\"\\]\"] x\nJan  1 08:00:00 h p[1]: x\n",
              "a,b,c,d,e\r\n1,\"x\"\"\n\",1.5,2026-01-31 08:00+01,{}\n",
              "a\n"
                  + " b\n"
                  + "::1 - - [31/Jan/2026:08:00:00 +0100] \"GET /\\x22 HTTP/1.1\" 200 5 \"-\""
                  + " \"z\"\n"),
          "workbooks",
          List.of(
              "d/m/yy h:mm\n"
                  + "<row r='1'><c r='A1' t='s'><v>0</v></c><c"
                  + " t='inlineStr'><is><r><t>b_x0041_</t></r></is></c></row><row><c"
                  + " s='1'><f>A</f><v>45352.5</v></c><c t='b'><v>1</v></c></row>"),
          "values",
          List.of(
              "-1.5e3",
              "2026-01-31T08:00:00.123456+01:00",
              "31.01.2026 08:00:00.1 +0100",
              "true",
              "0044-03-15 08:00:00+00:53:28 BC",
              "{0b0e1f6e-7d1c-4c55-9a53-3f2f6f0c9a11}",
              "\\x00ff",
              "[{\"a\":\"2026-01-31\",\"b\":{\"k\":[1.5,null]}}]",
              "{\"a\":[1]}"),
          "pipeline",
          List.of(
              """
              name: a
              coordinator: &c {type: files, path: "in/**/*.{a,[b-c]}", batch_size: 1.5MiB, settle: 1h30m}
              emitter: {type: csv, delimiter: ";"}
              max_rejects: 1%
              outputs: {o: {type: state, key: [a], merge: {b: sum}, sql: "${X:-from batch}"}, p: {type: files, path: "s3://b/k"}}
              """,
              """
              coordinator: {type: window, start: 2026-01-01, every: 1d, zone: Europe/Berlin}
              emitter: {type: http, url: "http://h/?a={from}", time_format: "%Y", next_page: {token: /n, param: c}}
              outputs: {o: {type: jdbc, url: "jdbc:sqlite:a", table: s.t}}
              """,
              """
              coordinator: {type: cursor}
              emitter: {type: http, url: "http://h/", rate: 10/2s, body: {a: ["{cursor:text}"]}, next_cursor: /n}
              outputs: {o: {type: iceberg, catalog: lake, table: a.b, partition_by: [day(t), bucket(16, id)]}}
              """,
              """
              coordinator: {type: files, path: "s3://b/in/{stream}/*.[a-c]sv"}
              emitter: {type: csv}
              """),
          "marks",
          List.of(
              "{\"format\":1,\"mark\":{\"pipeline\":\"%1$s\",\"highest_txid\":1,\"delivery\":\"%1$s\"},\"renames\":[{\"from\":\"a\",\"to\":\"b\",\"replaces\":true}],\"deletions\":[\"c\"]}"
                  .formatted(new UUID(1, 2))),
          "envelopes",
          List.of("\1\0\0\0\0\0\0\0\1t" + "\0".repeat(19) + "\1k\0\0\0\2{}\0\0\0\7{\"a\":1}"),
          "zips",
          // One empty member, whose zip has only ASCII bytes.
          List.of(
              "PK\3\4"
                  + "\0".repeat(22)
                  + "\1\0\0\0aPK\1\2"
                  + "\0".repeat(24)
                  + "\1"
                  + "\0".repeat(17)
                  + "aPK\5\6\0\0\0\0\1\0\1\0\57\0\0\0\37\0\0\0\0\0"),
          "postgres",
          Stream.of(
                  "R\0\0\0\1s\0t\0d\0\1\1id\0\0\0\0\27\0\0\0\0",
                  "U\0\0\0\1K\0\2t\0\0\0\1anN\0\2ut\0\0\0\20{{1,NULL},\"a\\\"\"}",
                  "T\0\0\0\1\0\0\0\0\1")
              .map(message -> "w" + "\0".repeat(24) + message)
              .toList(),
          "pages",
          List.of("{\"data\":[{\"id\":1},{\"id\":\"x\"}],\"next\":null}"),
          "taps",
          List.of(
              "{\"type\":\"SCHEMA\",\"schema\":{\"properties\":{\"a\":{\"anyOf\":[{\"type\":[\"null\",\"number\"],\"multipleOf\":0.01},{\"type\":\"string\",\"format\":\"date\"}]}}}}"));

  private FuzzTargets() {}

  /** Writes a target's seeds into a folder. */
  public static void main(String[] arguments) throws IOException {
    for (byte[] seed : seedsOf(arguments[0])) {
      Files.write(Path.of(arguments[1], "seed-" + Arrays.hashCode(seed)), seed);
    }
  }

  public static void fuzzerTestOneInput(byte[] input) throws Throwable {
    accepts(System.getProperty("fuzz.target"), input);
  }

  static Stream<String> names() {
    return Stream.concat(SEEDS.keySet().stream(), TextTargets.SEEDS.keySet().stream());
  }

  static List<byte[]> seedsOf(String target) {
    if (TextTargets.SEEDS.containsKey(target)) {
      return TextTargets.SEEDS.get(target).stream()
          .map(seed -> ("\0" + seed).getBytes(UTF_8))
          .toList();
    }
    return SEEDS.get(target).stream()
        .flatMap(
            seed ->
                IntStream.range(0, Math.max(FORMATS.size(), VALUES.transform().columns().size()))
                    .mapToObj(choice -> ((char) choice + seed).getBytes(UTF_8)))
        .toList();
  }

  static boolean accepts(String target, byte[] input) throws Throwable {
    int choice = input.length == 0 ? 0 : input[0] & 0xFF;
    byte[] bytes = Arrays.copyOfRange(input, Math.min(1, input.length), input.length);
    try {
      switch (target) {
        case "formats" -> decodeAndCut(FORMATS.get(choice % FORMATS.size()), bytes);
        case "values" ->
            rowsFor(VALUES)
                .setText(choice % VALUES.transform().columns().size(), bytes, 0, bytes.length);
        // It must not read this machine's files.
        case "pipeline" -> load(new String(bytes, UTF_8).replace("file:", ""));
        case "marks" -> call("plugins.files.output.MarkFile", "parse", bytes, "mark");
        case "envelopes" ->
            TOPICS
                .get(choice % TOPICS.size())
                .source()
                .format()
                .decode(
                    new ByteArrayInputStream(bytes), rowsFor(TOPICS.get(choice % TOPICS.size())));
        case "pages" -> page(bytes);
        case "workbooks" -> workbook(bytes);
        case "zips" -> unpack("a.zip", bytes);
        case "postgres" -> replicationMessage(bytes);
        case "taps" -> {
          return tap(bytes);
        }
        default -> {
          return TextTargets.accepts(target, new String(bytes, UTF_8));
        }
      }
      return true;
    } catch (TxnException | IOException e) {
      return false;
    } catch (JacksonException e) {
      // Its caller puts this into words.
      if (!target.equals("pages")) {
        throw e;
      }
      return false;
    }
  }

  static Pipeline load(String yaml) {
    return new PipelineFile(NOWHERE, Path.of("p.yaml"), Map.of(), yaml).load(PLUGINS, "stdout");
  }

  static ChunkWriter rowsFor(Pipeline pipeline) {
    List<Column> columns = pipeline.transform().columns();
    BitSet all = new BitSet();
    all.set(0, pipeline == VALUES ? 0 : columns.size());
    return new ChunkWriter(
        columns,
        columns,
        new DecodeOptions(pipeline.source().columns(), 1000, pipeline.secrets(), Instant.EPOCH),
        new FieldObserver(columns, new ColumnRules(columns, ColumnRules.Extra.ADD)),
        all,
        chunk -> {},
        (source, line, reason, raw) -> {});
  }

  private static void decodeAndCut(Pipeline pipeline, byte[] bytes) throws IOException {
    Format format = pipeline.source().format();
    format.decode(new ByteArrayInputStream(bytes), rowsFor(pipeline));
    Optional<Framing> framing = format.framing(new ByteArrayInputStream(bytes), rowsFor(pipeline));
    for (Framing.Growth growth :
        framing.isEmpty() ? List.<Framing.Growth>of() : List.of(Framing.Growth.values())) {
      int from = (int) framing.get().preamble().bytes();
      long measured =
          framing
              .get()
              .measure(
                  new ByteArrayInputStream(bytes, from, bytes.length - from),
                  Long.MAX_VALUE,
                  growth)
              .bytes();
      if (from + measured > bytes.length) {
        throw new AssertionError("a slice ends past its input");
      }
    }
  }

  /** The beginning of each input that a file of this name holds. */
  static List<String> unpack(String name, byte[] bytes) throws IOException {
    Path file = Files.write(Files.createTempFile("txn-", null), bytes);
    try {
      List<String> contents = new ArrayList<>();
      for (ByteInput input : new Unpacker(() -> 1000, false).inputsOf(new FileInput(name, file))) {
        try (InputStream in = input.open()) {
          contents.add(new String(in.readNBytes(1 << 16), UTF_8));
        }
      }
      return contents;
    } finally {
      Files.delete(file);
    }
  }

  /** An input is a whole zip, or else a number format on one line and then the rows of a sheet. */
  private static void workbook(byte[] bytes) throws IOException {
    String[] lines = new String(bytes, UTF_8).split("\n", 2);
    String relationships =
        "<Relationships xmlns='http://schemas.openxmlformats.org/package/2006/relationships'>";
    String namespace = " xmlns='http://schemas.openxmlformats.org/spreadsheetml/2006/main'";
    Map<String, String> parts =
        Map.of(
            "[Content_Types].xml",
            "<Types xmlns='http://schemas.openxmlformats.org/package/2006/content-types'><Default"
                + " Extension='xml' ContentType='application/xml'/><Default Extension='rels'"
                + " ContentType='application/vnd.openxmlformats-package.relationships+xml'/></Types>",
            "_rels/.rels",
            relationships
                + "<Relationship Id='a' Type='/officeDocument' Target='book.xml'/></Relationships>",
            "_rels/book.xml.rels",
            relationships
                + "<Relationship Id='a' Type='/worksheet' Target='sheet.xml'/><Relationship Id='b'"
                + " Type='/styles' Target='styles.xml'/><Relationship Id='c' Type='/sharedStrings'"
                + " Target='strings.xml'/></Relationships>",
            "book.xml",
            "<workbook"
                + namespace
                + " xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'><sheets><sheet"
                + " name='s' r:id='a'/></sheets></workbook>",
            "strings.xml",
            "<sst><si><t>a</t></si></sst>",
            "styles.xml",
            "<styleSheet%s><numFmts><numFmt numFmtId='9' formatCode='%s'/></numFmts><cellXfs><xf/><xf numFmtId='9'/></cellXfs></styleSheet>"
                .formatted(namespace, lines[0]),
            "sheet.xml",
            "<w><sheetData>" + lines[lines.length - 1] + "</sheetData></w>");
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(file)) {
      for (Map.Entry<String, String> part : new TreeMap<>(parts).entrySet()) {
        zip.putNextEntry(new ZipEntry(part.getKey()));
        zip.write(part.getValue().getBytes(UTF_8));
      }
    }
    WORKBOOKS
        .source()
        .format()
        .decode(
            new ByteArrayInputStream(lines[0].startsWith("PK") ? bytes : file.toByteArray()),
            rowsFor(WORKBOOKS));
  }

  private static void page(byte[] bytes) throws Throwable {
    call(
        "plugins.http.paging.JsonPage",
        "",
        new ByteArrayInputStream(bytes),
        List.of("", "/data", "/data/-/id", "/next"));
    Path file = Files.write(Files.createTempFile("txn-", null), bytes);
    Path copy = Files.createTempFile("txn-", null);
    try {
      Records records = new Records("page", file, 0, bytes.length, false);
      long count = JsonRecords.forEach(records, record -> {});
      JsonRecords.copy(records, index -> index < count / 2, "\"parent\":1", copy);
    } finally {
      Files.delete(file);
      Files.delete(copy);
    }
  }

  /** A line may be refused as no JSON. Once it is accepted, its schema has to give columns. */
  private static boolean tap(byte[] line) throws Throwable {
    Object message;
    try {
      message = call("plugins.process.singer.TapMessage", "", (Object) line);
    } catch (JacksonException e) {
      return false;
    }
    call("plugins.process.singer.TapSchema", "columnsOf", callOn(message, "tree", "schema"));
    return true;
  }

  /**
   * A static method, or with no name the constructor, of a class that is private to its package.
   */
  static Object call(String type, String name, Object... arguments) throws Throwable {
    return invoke(Class.forName("dev.txn." + type), null, name, arguments);
  }

  /** For a parser whose class needs a connection that the parser does not. */
  static <T> T withoutConstructor(Class<T> type) throws Throwable {
    Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
    unsafe.setAccessible(true);
    return type.cast(callOn(unsafe.get(null), "allocateInstance", type));
  }

  static Object callOn(Object target, String name, Object... arguments) throws Throwable {
    return invoke(target.getClass(), target, name, arguments);
  }

  private static Object invoke(Class<?> owner, Object target, String name, Object[] arguments)
      throws Throwable {
    Executable found =
        name.isEmpty()
            ? owner.getDeclaredConstructors()[0]
            : Stream.of(owner.getDeclaredMethods())
                .filter(method -> method.getName().equals(name))
                .findFirst()
                .orElseThrow();
    found.setAccessible(true);
    try {
      return found instanceof Method method
          ? method.invoke(target, arguments)
          : ((Constructor<?>) found).newInstance(arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private static void replicationMessage(byte[] bytes) {
    if (MessageDecoder.decode(bytes) instanceof Message.RowChange change) {
      IntStream.range(0, change.row().size())
          .mapToObj(change.row()::text)
          .flatMap(Stream::ofNullable)
          .forEach(text -> ArrayText.toJson(text, ',', ArrayText::quote));
    }
  }
}
