package dev.txn.engine.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.TxnException;
import dev.txn.engine.support.json.FastJsonTrees;
import dev.txn.engine.support.json.Json;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URLEncoder;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Masks secrets in messages and reports, by replacing each with a placeholder such as {@code ***}.
 * Data is never masked: rows, kept input, metadata, and the file names in {@code _file}.
 */
public final class Secrets {
  /**
   * Shorter values are not masked: that would garble messages, and the gaps would reveal the
   * values.
   */
  private static final int MIN_LENGTH = 4;

  /** The secrets of every instance. Loggers are global, and cannot tell whose line they print. */
  private static final Secrets ALL_KNOWN = new Secrets();

  // Longest first, so that a secret which contains another is masked whole.
  private final Map<String, String> placeholders =
      new ConcurrentSkipListMap<>(
          Comparator.comparingInt(String::length)
              .reversed()
              .thenComparing(Comparator.naturalOrder()));

  private final Map<String, String> valuesByPlaceholder = new ConcurrentHashMap<>();

  /** Registers a secret, which is shown as the placeholder {@code standIn} from now on. */
  public void add(String value, String standIn) {
    // Messages may hold one line of a key file, or a value as it is quoted in JSON, SQL or a URL.
    String json = Json.text(value);
    if (value.length() >= MIN_LENGTH) {
      // Different literal passwords share the placeholder ***, which then cannot be unmasked.
      valuesByPlaceholder.merge(
          standIn, value, (first, second) -> first.equals(second) ? first : standIn);
    }
    Stream.concat(
            value.lines().map(String::strip),
            Stream.of(
                value,
                json.substring(1, json.length() - 1),
                value.replace("'", "''"),
                URLEncoder.encode(value, UTF_8)))
        .filter(form -> value.length() >= MIN_LENGTH && form.length() >= MIN_LENGTH)
        .forEach(
            form -> {
              placeholders.putIfAbsent(form, standIn);
              ALL_KNOWN.placeholders.putIfAbsent(form, standIn);
            });
  }

  /** Masks the secrets of every pipeline that this process has read. */
  public static String maskAllKnown(String text) {
    return ALL_KNOWN.mask(text);
  }

  public String mask(String text) {
    String masked = text;
    for (Map.Entry<String, String> secret : placeholders.entrySet()) {
      masked = masked.replace(secret.getKey(), secret.getValue());
    }
    return masked;
  }

  /** Whether the text may have had a secret masked. */
  public static boolean mayBeMasked(String text) {
    return text.contains("${") || text.contains("***");
  }

  /** Fills the secrets back into a stored name, so that it can be compared or used as data. */
  public String unmask(String name) {
    String plain = name;
    for (Map.Entry<String, String> variable : valuesByPlaceholder.entrySet()) {
      plain = plain.replace(variable.getKey(), variable.getValue());
    }
    return plain;
  }

  /** The secrets that occur in the text, longest first, each with its placeholder. */
  public Map<String, String> foundIn(String text) {
    Map<String, String> found = new LinkedHashMap<>(placeholders);
    found.keySet().removeIf(value -> !text.contains(value));
    return found;
  }

  /** A copy without the secrets that occur in the text. */
  public Secrets notIn(String text) {
    Secrets others = new Secrets();
    others.placeholders.putAll(placeholders);
    others.placeholders.keySet().removeIf(text::contains);
    return others;
  }

  /** A copy of the tree with every string masked. Numbers and field names are unchanged. */
  public JsonNode mask(JsonNode tree) {
    if (tree.isString()) {
      return FastJsonTrees.NODES.stringNode(mask(tree.stringValue()));
    } else if (tree.isArray()) {
      return FastJsonTrees.NODES.arrayNode().addAll(tree.valueStream().map(this::mask).toList());
    } else if (tree.isObject()) {
      ObjectNode masked = Json.object();
      tree.forEachEntry((name, value) -> masked.set(name, mask(value)));
      return masked;
    }
    return tree;
  }

  /**
   * The failure itself if it holds no secret, and otherwise a masked copy, stack trace included.
   */
  public TxnException mask(TxnException failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    String all = trace + "\n" + failure.hint();
    if (mask(all).equals(all)) {
      return failure;
    }
    String hint = failure.hint();
    return new TxnException(
        failure.code(),
        failure.fault(),
        mask(failure.getMessage()),
        hint == null ? null : mask(hint),
        new Exception(mask(trace.toString())));
  }

  /** Masks secrets in bytes that need not be valid UTF-8. All other bytes are unchanged. */
  public byte[] mask(byte[] bytes) {
    String masked = new String(bytes, ISO_8859_1);
    for (Map.Entry<String, String> secret : placeholders.entrySet()) {
      masked = masked.replace(utf8AsLatin1(secret.getKey()), utf8AsLatin1(secret.getValue()));
    }
    return masked.getBytes(ISO_8859_1);
  }

  /** Masks {@code text} and then shortens it, in that order so that no part of a secret is left. */
  public String excerpt(String text, int length) {
    String masked = mask(text);
    return masked.codePointCount(0, masked.length()) <= length
        ? masked
        : masked.substring(0, masked.offsetByCodePoints(0, length)) + "...";
  }

  private static String utf8AsLatin1(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }
}
