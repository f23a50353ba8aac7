package dev.txn.cli.init;

import static java.util.stream.Collectors.joining;

import dev.txn.cli.text.TextFormat;
import dev.txn.engine.support.json.Json;
import java.util.Collection;
import java.util.regex.Pattern;

/** Writes users' text into a pipeline file, so that it stays text. */
final class YamlText {
  private YamlText() {}

  /** Quotes a value, and escapes anything that would be expanded as a variable. */
  static String value(String text) {
    return key(withoutVariables(text));
  }

  static String withoutVariables(String text) {
    return text.replace("${", "$${");
  }

  static String key(String text) {
    return text.matches("[A-Za-z_][\\w./-]*") && !text.equalsIgnoreCase("null")
        ? text
        : oneLine(Json.text(text));
  }

  static String list(Collection<String> values) {
    return values.stream().map(YamlText::value).collect(joining(", ", "[", "]"));
  }

  /** Returns a comment for the end of a line; nothing if the text is empty. */
  static String comment(String text) {
    return text.isEmpty() ? "" : "  # " + oneLine(text);
  }

  /** Escapes what YAML would take for a line end, or refuse. */
  private static String oneLine(String text) {
    return Pattern.compile("[\\p{Cc}\\u2028\\u2029\\uFFFE\\uFFFF]")
        .matcher(TextFormat.escapeControls(text))
        .replaceAll(found -> "\\\\u%04x".formatted((int) found.group().charAt(0)));
  }
}
