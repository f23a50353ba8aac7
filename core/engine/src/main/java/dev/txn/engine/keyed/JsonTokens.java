package dev.txn.engine.keyed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.engine.support.json.Json;
import java.util.ArrayList;
import java.util.List;

/**
 * Splits JSON that txn itself has written into its values. Each value stays text, so no number is
 * ever rounded.
 */
final class JsonTokens {
  static final String NULL = "null";

  private JsonTokens() {}

  /** The values of one array or object, in order. */
  static List<String> valuesOf(String json) {
    List<String> values = new ArrayList<>();
    int start = 1;
    int depth = 0;
    int end = json.length() - 1;
    for (int at = 1; at < end; at++) {
      char c = json.charAt(at);
      if (c == '"') {
        at = endOfString(json, at);
      } else if (c == '[' || c == '{') {
        depth++;
      } else if (c == ']' || c == '}') {
        depth--;
      } else if (depth == 0 && (c == ',' || c == ':')) {
        if (c == ',') {
          values.add(json.substring(start, at));
        }
        start = at + 1;
      }
    }
    values.add(json.substring(start, end));
    return values;
  }

  static boolean isString(String token) {
    return token.charAt(0) == '"';
  }

  static boolean isNumber(String token) {
    char first = token.charAt(0);
    return first == '-' || (first >= '0' && first <= '9');
  }

  /** Returns the content of a string token, or any other token unchanged. */
  static String textOf(String token) {
    if (!isString(token)) {
      return token;
    }
    return token.indexOf('\\') < 0
        ? token.substring(1, token.lastIndexOf('"'))
        : Json.read(token.getBytes(UTF_8), String.class);
  }

  private static int endOfString(String json, int start) {
    int at = start + 1;
    while (json.charAt(at) != '"') {
      at += json.charAt(at) == '\\' ? 2 : 1;
    }
    return at;
  }
}
