package dev.txn.plugins.formats;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads flat JSON objects without escapes, in place. It judges nothing: whatever else it meets,
 * valid or not, it declines.
 */
final class JsonScanner {
  private static final int DECLINED = -1;
  private static final int MOST_KEYS = 4096;
  private static final int MOST_BRANCHES = 32;
  private static final int LONGEST_KEY = 256;
  private static final byte[] TRUE = "true".getBytes(US_ASCII);
  private static final byte[] FALSE = "false".getBytes(US_ASCII);
  private static final byte[] NULL = "null".getBytes(US_ASCII);

  private final JsonRow row;
  private final Key root = new Key(null, new byte[0], new JsonRow.Use[0]);
  private int keys;

  /**
   * A node in the tree of the key orders seen so far. Lines mostly repeat an order, so one
   * comparison finds a key's columns, and shows that the key is not a repeat.
   */
  private static final class Key {
    private final @Nullable Key before;
    private final byte[] quoted;
    private final JsonRow.Use[] uses;
    private Key[] next = {};

    Key(@Nullable Key before, byte[] quoted, JsonRow.Use[] uses) {
      this.before = before;
      this.quoted = quoted;
      this.uses = uses;
    }
  }

  JsonScanner(JsonRow row) {
    this.row = row;
  }

  /** Offers the line's values to the row. False means that the row must be cleared. */
  boolean scan(byte[] bytes, int from, int to) {
    int at = skipSpace(bytes, from, to);
    if (at == to || bytes[at] != '{') {
      return false;
    }
    Key key = root;
    do {
      at = skipSpace(bytes, at + 1, to);
      key = keyAfter(key, bytes, at, to);
      if (key == null) {
        return false;
      }
      at = skipSpace(bytes, at + key.quoted.length, to);
      if (at == to || bytes[at] != ':') {
        return false;
      }
      int start = skipSpace(bytes, at + 1, to);
      int end = start == to ? DECLINED : valueEnd(bytes, start, to);
      if (end == DECLINED) {
        return false;
      }
      offer(key, bytes, start, end);
      at = skipSpace(bytes, end, to);
    } while (at < to && bytes[at] == ',');
    return at < to && bytes[at] == '}' && skipSpace(bytes, at + 1, to) == to;
  }

  static int skipSpace(byte[] bytes, int from, int to) {
    int at = from;
    while (at < to
        && bytes[at] <= ' '
        && (bytes[at] == ' ' || bytes[at] == '\t' || bytes[at] == '\r' || bytes[at] == '\n')) {
      at++;
    }
    return at;
  }

  private void offer(Key key, byte[] bytes, int start, int end) {
    if (key.uses.length == 0 && row.wantsExtras()) {
      row.offerExtra(nameOf(key.quoted), bytes, start, end);
    } else if (bytes[start] != 'n') {
      for (JsonRow.Use use : key.uses) {
        int quote = bytes[start] == '"' && !use.wantsJson() ? 1 : 0;
        row.offer(use, bytes, start + quote, end - quote);
      }
    }
  }

  private static String nameOf(byte[] quoted) {
    return new String(quoted, 1, quoted.length - 2, UTF_8);
  }

  private @Nullable Key keyAfter(Key before, byte[] bytes, int at, int to) {
    for (Key known : before.next) {
      if (endOf(known.quoted, bytes, at, to) != DECLINED) {
        return known;
      }
    }
    int end = at < to && bytes[at] == '"' ? stringEnd(bytes, at, to) : DECLINED;
    if (end == DECLINED
        || end - at > LONGEST_KEY
        || keys == MOST_KEYS
        || before.next.length == MOST_BRANCHES) {
      return null;
    }
    byte[] quoted = Arrays.copyOfRange(bytes, at, end);
    for (Key earlier = before; earlier != null; earlier = earlier.before) {
      if (Arrays.equals(earlier.quoted, quoted)) {
        return null;
      }
    }
    Key key = new Key(before, quoted, row.usesOf(nameOf(quoted)));
    before.next = Arrays.copyOf(before.next, before.next.length + 1);
    before.next[before.next.length - 1] = key;
    keys++;
    return key;
  }

  private static int valueEnd(byte[] bytes, int at, int to) {
    return switch (bytes[at]) {
      case '"' -> stringEnd(bytes, at, to);
      case 't' -> endOf(TRUE, bytes, at, to);
      case 'f' -> endOf(FALSE, bytes, at, to);
      case 'n' -> endOf(NULL, bytes, at, to);
      default -> numberEnd(bytes, at, to);
    };
  }

  private static int endOf(byte[] expected, byte[] bytes, int at, int to) {
    int end = at + expected.length;
    return end <= to && Arrays.equals(expected, 0, expected.length, bytes, at, end)
        ? end
        : DECLINED;
  }

  private static int stringEnd(byte[] bytes, int quote, int to) {
    for (int at = quote + 1; at < to; at++) {
      byte b = bytes[at];
      if (b == '"') {
        return at + 1;
      } else if (b == '\\' || (b & 0xE0) == 0) {
        break;
      }
    }
    return DECLINED;
  }

  private static int numberEnd(byte[] bytes, int from, int to) {
    int first = bytes[from] == '-' ? from + 1 : from;
    int at = first < to && bytes[first] == '0' ? first + 1 : digitsEnd(bytes, first, to);
    if (at != DECLINED && at < to && bytes[at] == '.') {
      at = digitsEnd(bytes, at + 1, to);
    }
    if (at != DECLINED && at < to && (bytes[at] | 0x20) == 'e') {
      boolean signed = at + 1 < to && (bytes[at + 1] == '+' || bytes[at + 1] == '-');
      at = digitsEnd(bytes, at + (signed ? 2 : 1), to);
    }
    return at;
  }

  private static int digitsEnd(byte[] bytes, int from, int to) {
    int at = from;
    while (at < to && bytes[at] >= '0' && bytes[at] <= '9') {
      at++;
    }
    return at == from ? DECLINED : at;
  }
}
