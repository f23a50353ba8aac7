package dev.txn.cli.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.TxnException;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.settings.ByteSize;
import dev.txn.engine.operation.session.TransactionSelector;
import dev.txn.engine.operation.session.WindowRange;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.RejectLimit;
import dev.txn.engine.rows.HivePartitions;
import dev.txn.engine.support.Durations;
import dev.txn.engine.support.Secrets;
import dev.txn.engine.support.json.Json;
import dev.txn.engine.yaml.CaseFile;
import dev.txn.engine.yaml.ExpectationEditor;
import dev.txn.engine.yaml.cases.Value;
import dev.txn.plugins.files.source.Glob;
import dev.txn.plugins.http.transport.UrlTemplate;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpHeaders;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The targets of {@link FuzzTargets} that read text which a user or a server has written. */
final class TextTargets {
  static final Map<String, List<String>> SEEDS =
      Map.ofEntries(
          Map.entry(
              "types",
              List.of(
                  "struct(\"a b\" decimal(9,2), m map(varchar, timestamp with time zone[]))[]")),
          Map.entry(
              "cases",
              List.of(
                  """
                  variables: {A: b}
                  cases:
                    - name: one # why
                      batches:
                        - - {id: 1, tags: [a, "b"]}
                        - ["id", "2"]
                      expect:
                        out:
                          - {id: 1} # the first
                          - id: 2
                    - {name: two, batches: [[{id: 3}]], expect: {out: []}}
                  """)),
          Map.entry(
              "shell",
              List.of(
                  "select ';', $a$;$a$, e'\\'' /* ; */;\ntxn replay --where \"a = 'b'\" # c\n")),
          Map.entry("globs", List.of("in/**/{stream}-[0-9]?.{csv,js*}\nin/a/orders-12.csv")),
          Map.entry(
              "links",
              List.of(
                  "<https://h/a>; rel=prev, <../b?page=2&q=é%>; title=\"a,b\"; rel=\"next last\"")),
          Map.entry("columns", DatabaseTargets.SEEDS),
          Map.entry("cursors", DatabaseTargets.SEEDS),
          Map.entry("waits", List.of("120", "1.5", "Sat, 31 Jan 2026 08:00:00 GMT")),
          Map.entry(
              "patterns", List.of("^(?<a>[^ ]+?) (?:x|(?<b>\\d{1,3}))?\\p{L}*$\nab 12é\nab x\n")),
          Map.entry("stored", RoundTripTargets.SEEDS),
          Map.entry(
              "words",
              List.of(
                  "1..3,7",
                  "2026-01-01..2026-02-01T08:00Z",
                  "info,dev.txn=debug",
                  "a=1/b=%2F/c.csv",
                  "A='b'\nexport C=\"\\n\" # d",
                  "1h30m",
                  "1.5MiB")));

  private interface Parser {
    void run() throws Throwable;
  }

  private TextTargets() {}

  /** Returns whether the target accepts the text, unless it refuses with an error of txn's. */
  static boolean accepts(String target, String text) throws Throwable {
    String[] lines = text.split("\n", 2);
    return switch (target) {
      case "types" -> type(text);
      case "cases" -> editCases(text);
      case "shell" -> FuzzTargets.call("cli.shell.StatementSplitter", "of", text) != null;
      case "globs" -> glob(lines[0], lines[lines.length - 1]);
      case "links" -> link(text);
      case "waits" -> waitFor(text);
      case "columns" -> DatabaseTargets.convert(text);
      case "cursors" -> DatabaseTargets.cursor(text);
      case "patterns" -> pattern(lines[0], lines[lines.length - 1]);
      case "stored" -> RoundTripTargets.check(text);
      case "words" -> words(text);
      default -> throw new IllegalArgumentException("there is no target " + target);
    };
  }

  /**
   * Gives the text to each parser of a flag, a variable or a name. Returns whether any takes it.
   */
  private static boolean words(String text) throws Throwable {
    Object problems =
        FuzzTargets.call("engine.yaml.ProblemCollector", "", Path.of(".env"), new Secrets());
    List<Parser> parsers =
        List.of(
            () -> TransactionSelector.of(text),
            () -> WindowRange.parse(text),
            () -> Durations.parse(text),
            () -> ByteSize.parse(text),
            () -> RejectLimit.parse(text),
            () -> HivePartitions.of(text),
            () -> FuzzTargets.call("cli.logging.LogLevels", "parse", text),
            () -> FuzzTargets.call("engine.yaml.EnvFile", "parse", text, problems));
    int refusals = 0;
    for (Parser parser : parsers) {
      try {
        parser.run();
      } catch (TxnException | IllegalArgumentException e) {
        refusals++;
      }
    }
    return refusals < parsers.size();
  }

  /** The state stores a type as text, which must read as the same type. */
  private static boolean type(String text) {
    ColumnType type;
    try {
      type = ColumnType.parse(text);
    } catch (IllegalArgumentException e) {
      return false;
    }
    if (!ColumnType.parse(type.toString()).equals(type)) {
      throw new AssertionError(type + " reads as another type");
    }
    return true;
  }

  private static boolean editCases(String text) {
    CaseFile file = CaseFile.parse(Path.of("p.test.yaml"), text);
    ExpectationEditor editor = new ExpectationEditor(file);
    for (int each = 0; each < file.cases().size(); each++) {
      List<Value> rows = List.of(new Value.Scalar("a: b", false));
      editor.change(each, Map.of("out", new ExpectationEditor.Change(new TreeMap<>(), rows)));
    }
    return !editor.text().isEmpty();
  }

  private static boolean glob(String pattern, String name) throws Throwable {
    Glob glob;
    try {
      glob = Glob.parse(pattern);
    } catch (IllegalArgumentException e) {
      return false;
    }
    // No file has a name with a NUL.
    String file = name.replace('\0', '0');
    FuzzTargets.call("plugins.files.tail.LogName", "of", file);
    return glob.matches(file) && glob.streamOf(file).isPresent();
  }

  private static boolean link(String header) throws Throwable {
    URI first = URI.create("https://h/a/b?q=%C3%A9");
    Optional<?> link =
        (Optional<?>)
            FuzzTargets.call("plugins.http.paging.NextPage", "linkIn", headers(header, "Link"));
    if (link.isEmpty()) {
      return false;
    }
    URI next = UrlTemplate.withParameter(UrlTemplate.resolve(first, (String) link.get()), "n", "1");
    Object stored = FuzzTargets.call("plugins.http.paging.StoredUrls", "store", next, first);
    URI restored =
        (URI) FuzzTargets.call("plugins.http.paging.StoredUrls", "restore", stored, first);
    if (!UrlTemplate.parameter(restored, "page").equals(UrlTemplate.parameter(next, "page"))) {
      throw new AssertionError(next + " comes back from the state as " + restored);
    }
    return true;
  }

  private static boolean waitFor(String header) throws Throwable {
    HttpHeaders headers = headers(header, "Retry-After", "Date", "X-RateLimit-Reset");
    return ((Optional<?>)
            FuzzTargets.call("plugins.http.transport.RateLimits", "requestedWait", 503, headers, 0))
        .isPresent();
  }

  private static HttpHeaders headers(String value, String... names) {
    Map<String, List<String>> all = new TreeMap<>(Map.of("X-RateLimit-Remaining", List.of("0")));
    List.of(names).forEach(name -> all.put(name, List.of(value)));
    return HttpHeaders.of(all, (name, text) -> true);
  }

  private static boolean pattern(String pattern, String lines) throws IOException {
    Pipeline pipeline =
        FuzzTargets.load(
            "coordinator: {type: tail, path: x}\nemitter: {type: lines, pattern: %s}"
                .formatted(new String(Json.bytes(pattern.replace("${", "")), UTF_8)));
    pipeline
        .source()
        .format()
        .decode(new ByteArrayInputStream(lines.getBytes(UTF_8)), FuzzTargets.rowsFor(pipeline));
    return true;
  }
}
