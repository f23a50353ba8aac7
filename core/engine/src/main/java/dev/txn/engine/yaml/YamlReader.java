package dev.txn.engine.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Utf8;
import dev.txn.engine.pipeline.Place;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;

/** Builds {@link Node}s from the parser's events, within limits on size and depth. */
final class YamlReader {
  private static final int LARGEST_FILE = 1 << 20;
  private static final int DEEPEST = 50;
  private static final int MOST_NODES = 200_000;
  private static final int MOST_TEXT = 4 << 20;
  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");

  private final Iterator<Event> events;
  private final Problems problems;
  private final Map<String, Anchored> anchors = new HashMap<>();
  private int nodes;
  private long text;

  /**
   * An alias counts as all the nodes and text that it stands for, or a few lines could mean
   * billions.
   */
  private record Anchored(Node node, int size, long text) {}

  private YamlReader(String yaml, Problems problems) {
    this.events =
        new Parse(LoadSettings.builder().setBufferSize(yaml.length() + 1).build())
            .parseString(yaml)
            .iterator();
    this.problems = problems;
  }

  static Node.Mapping read(String text, Problems problems) {
    try {
      return new YamlReader(text, problems).document();
    } catch (MarkedYamlEngineException e) {
      // The parser's own message quotes the line, which may hold a password.
      Place place = placeOf(e.getProblemMark());
      String line = text.lines().skip(place.line() - 1L).findFirst().orElse("");
      String context =
          e.getContext() == null || e.getContext().isEmpty()
              ? ""
              : " (" + e.getContext() + " from line " + placeOf(e.getContextMark()).line() + ")";
      throw problems.fatal(
          place,
          "not valid YAML: " + e.getProblem() + context,
          line.contains("\t")
              ? "indent with spaces, not tabs"
              : "check the indentation, and quote this value if it holds \": \", {, [, or starts"
                  + " with a symbol such as *");
    } catch (ReaderException e) {
      throw problems.fatal(
          endOf(text.substring(0, Math.max(0, text.indexOf(e.getCodePoint())))),
          String.format("the character U+%04X cannot be in YAML", e.getCodePoint()),
          "remove it");
    }
  }

  static String textOf(Path file, Problems problems) {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(LARGEST_FILE + 1);
    } catch (IOException e) {
      throw TxnException.of(Fault.WRONG_USAGE, "cannot read the pipeline file", e);
    }
    if (bytes.length > LARGEST_FILE) {
      throw problems.fatal(
          Place.START,
          "a pipeline file can be at most 1MiB",
          "name the YAML file here, not the data");
    } else if (bytes.length >= 2 && (bytes[0] & 0xFF) + (bytes[1] & 0xFF) == 0xFE + 0xFF) {
      return new String(bytes, StandardCharsets.UTF_16);
    }
    int invalid = Utf8.firstInvalid(bytes, 0, bytes.length);
    if (invalid >= 0) {
      throw problems.fatal(
          endOf(new String(bytes, 0, invalid, UTF_8)),
          "the file is not valid UTF-8",
          "save it as UTF-8");
    }
    return new String(bytes, UTF_8);
  }

  private Node.Mapping document() {
    Node root = null;
    while (events.hasNext()) {
      if (events.next() instanceof NodeEvent event) {
        Node document = node(event, 0);
        if (root == null) {
          root = document;
        } else if (!(document instanceof Node.Scalar scalar && scalar.isNull())) {
          problems.add(
              document.place(),
              "a second YAML document starts here",
              "give each pipeline a file of its own");
        }
      }
    }
    if (root instanceof Node.Mapping mapping) {
      return mapping;
    }
    throw problems.fatal(
        root == null ? Place.START : root.place(),
        "this is not a pipeline file",
        "a pipeline file is YAML with the keys \"coordinator\" and \"emitter\"");
  }

  private Node node(NodeEvent event, int depth) {
    Place place = placeOf(event.getStartMark());
    int before = nodes++;
    long textBefore = text;
    if (depth > DEEPEST || nodes > MOST_NODES) {
      throw problems.fatal(
          place,
          "the YAML is nested past "
              + DEEPEST
              + " levels, or has more than "
              + MOST_NODES
              + " values",
          "simplify it");
    } else if (event instanceof AliasEvent alias) {
      Anchored target = anchors.get(alias.getAlias().getValue());
      if (target == null) {
        throw problems.fatal(
            place,
            "a value that starts with * is an alias in YAML, and this one has no anchor",
            "quote this value");
      }
      nodes += target.size();
      text += target.text();
      if (text > MOST_TEXT) {
        throw problems.fatal(
            place,
            "the YAML has more than 4MiB of text with every alias spelt out",
            "use fewer aliases of long values");
      }
      return target.node();
    }
    Node node =
        event instanceof ScalarEvent scalar
            ? scalar(scalar, place)
            : collection(event, place, depth);
    event
        .getAnchor()
        .ifPresent(
            anchor ->
                anchors.put(
                    anchor.getValue(), new Anchored(node, nodes - before, text - textBefore)));
    return node;
  }

  private Node scalar(ScalarEvent event, Place place) {
    text += event.getValue().length();
    if (event.getTag().filter(tag -> !tag.endsWith(":str")).isPresent()) {
      problems.add(
          place,
          "a value that starts with ! is a tag in YAML, and txn has none",
          "quote this value");
    }
    return new Node.Scalar(
        event.getValue(), event.isPlain() && NULLS.contains(event.getValue()), place);
  }

  private Node collection(NodeEvent start, Place place, int depth) {
    List<Node> items = new ArrayList<>();
    for (Event event = events.next();
        !(event instanceof CollectionEndEvent);
        event = events.next()) {
      items.add(node((NodeEvent) event, depth + 1));
    }
    if (!(start instanceof MappingStartEvent mapping)) {
      return new Node.Sequence(items, place);
    }
    Map<String, Node.Entry> entries = new LinkedHashMap<>();
    for (int i = 0; i < items.size(); i += 2) {
      if (items.get(i) instanceof Node.Scalar key) {
        Node.Entry first =
            entries.putIfAbsent(
                key.text(), new Node.Entry(key.text(), key.place(), items.get(i + 1)));
        if (first != null) {
          problems.add(
              key.place(),
              "\"" + key.text() + "\" is repeated",
              "it is first set on line " + first.place().line() + "; keep one");
        }
      } else {
        problems.add(items.get(i).place(), "a key must be plain text", "quote this value");
      }
    }
    return new Node.Mapping(List.copyOf(entries.values()), mapping.isFlow(), place);
  }

  private static Place placeOf(Optional<Mark> mark) {
    return mark.map(at -> new Place(at.getLine() + 1, at.getColumn() + 1)).orElse(Place.START);
  }

  private static Place endOf(String text) {
    return new Place(
        (int) text.chars().filter(c -> c == '\n').count() + 1,
        text.length() - text.lastIndexOf('\n'));
  }
}
