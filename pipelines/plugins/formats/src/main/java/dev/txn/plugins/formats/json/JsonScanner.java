package dev.txn.plugins.formats.json;

import static dev.txn.plugins.formats.text.LineSplitter.skipSpace;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.io.Bytes;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Reads flat JSON objects in place, as a fast path. It never rejects a record: anything else, valid
 * or not, it declines and leaves to {@link JacksonRowParser}.
 */
public final class JsonScanner {
  private static final int DECLINED = -1;
  private static final int MAX_KEYS = 4096;
  private static final int MAX_BRANCHES = 32;
  private static final int MAX_KEY_BYTES = 256;
  private static final int QUICK_BYTES = 2 * Long.BYTES;
  private static final String ESCAPES = "\"\\/bfnrt";
  private static final String UNESCAPED = "\"\\/\b\f\n\r\t";
  private static final byte[] TRUE = "true".getBytes(US_ASCII);
  private static final byte[] FALSE = "false".getBytes(US_ASCII);
  private static final byte[] NULL = "null".getBytes(US_ASCII);

  private final JsonRow row;
  private final Key root = new Key(null, new byte[0], new JsonRow.Use[0]);
  private int keyCount;

  /** Whether the last string had an escape, and whether it had a Unicode escape. */
  private boolean hasEscape;

  private boolean hasUnicodeEscape;

  /**
   * A node in the tree of the key orders seen so far. Most lines repeat an earlier order, so one
   * comparison finds a key's columns, and shows that the key is not a duplicate.
   */
  private static final class Key {
    private final @Nullable Key before;
    private final byte[] quoted;
    private final JsonRow.Use[] uses;
    private Key[] next = {};

    /** The first sixteen bytes of the quoted key and its colon, as compact JSON writes them. */
    private final long first;

    private final long second;
    private final long firstMask;
    private final long secondMask;

    Key(@Nullable Key before, byte[] quoted, JsonRow.Use[] uses) {
      this.before = before;
      this.quoted = quoted;
      this.uses = uses;
      byte[] compact = Arrays.copyOf(quoted, quoted.length + QUICK_BYTES);
      compact[quoted.length] = ':';
      byte[] mask = new byte[compact.length];
      Arrays.fill(mask, 0, quoted.length + 1, (byte) -1);
      this.first = Bytes.word(compact, 0);
      this.second = Bytes.word(compact, Long.BYTES);
      this.firstMask = Bytes.word(mask, 0);
      this.secondMask = Bytes.word(mask, Long.BYTES);
    }

    /**
     * Whether this key is short enough for the quick comparison, and stands at {@code at} with a
     * colon straight after it.
     */
    boolean isCompactAt(byte[] bytes, int at, int to) {
      return quoted.length < QUICK_BYTES
          && at + quoted.length < to
          && at <= bytes.length - QUICK_BYTES
          && (Bytes.word(bytes, at) & firstMask) == first
          && (Bytes.word(bytes, at + Long.BYTES) & secondMask) == second;
    }
  }

  JsonScanner(JsonRow row) {
    this.row = row;
  }

  /**
   * Offers the line's values to the row. Returns false if the line is declined, and the caller must
   * then clear the row.
   */
  boolean scan(byte[] bytes, int from, int to) {
    int at = skipSpace(bytes, from, to);
    if (at == to || bytes[at] != '{') {
      return false;
    }
    Key key = root;
    do {
      if (key.next.length > 0 && key.next[0].isCompactAt(bytes, at + 1, to)) {
        key = key.next[0];
        at += 1 + key.quoted.length;
      } else {
        at = skipSpace(bytes, at + 1, to);
        key = keyAfter(key, bytes, at, to);
        if (key == null) {
          return false;
        }
        at = skipSpace(bytes, at + key.quoted.length, to);
        if (at == to || bytes[at] != ':') {
          return false;
        }
      }
      int start = skipSpace(bytes, at + 1, to);
      hasEscape = false;
      hasUnicodeEscape = false;
      int end = start == to ? DECLINED : valueEnd(bytes, start, to);
      // A Unicode escape may be half of a surrogate pair, which only matters in a value that feeds
      // a column.
      if (end == DECLINED || (hasUnicodeEscape && key.uses.length > 0)) {
        return false;
      }
      offer(key, bytes, start, end);
      at = skipSpace(bytes, end, to);
    } while (at < to && bytes[at] == ',');
    return at < to && bytes[at] == '}' && skipSpace(bytes, at + 1, to) == to;
  }

  private void offer(Key key, byte[] bytes, int start, int end) {
    if (key.uses.length == 1 && !hasEscape && bytes[start] != 'n') {
      int quote = bytes[start] == '"' && !key.uses[0].wantsJson() ? 1 : 0;
      row.offer(key.uses[0], bytes[start] == '"', bytes, start + quote, end - quote);
    } else if (key.uses.length > 0 || row.wantsExtras()) {
      offerInFull(key, bytes, start, end);
    }
  }

  private void offerInFull(Key key, byte[] bytes, int start, int end) {
    if (key.uses.length == 0) {
      row.offerExtra(nameOf(key.quoted), bytes, start, end);
    } else if (bytes[start] != 'n') {
      for (JsonRow.Use use : key.uses) {
        int quote = bytes[start] == '"' && !use.wantsJson() ? 1 : 0;
        if (hasEscape && quote == 1) {
          offerUnescaped(use, bytes, start + 1, end - 1);
        } else {
          row.offer(use, bytes[start] == '"', bytes, start + quote, end - quote);
        }
      }
    }
  }

  private void offerUnescaped(JsonRow.Use use, byte[] bytes, int from, int to) {
    byte[] text = new byte[to - from];
    int length = 0;
    for (int at = from; at < to; at++) {
      text[length++] =
          bytes[at] == '\\' ? (byte) UNESCAPED.charAt(ESCAPES.indexOf(bytes[++at])) : bytes[at];
    }
    row.offer(use, true, text, 0, length);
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
    return newKey(before, bytes, at, to);
  }

  private @Nullable Key newKey(Key before, byte[] bytes, int at, int to) {
    hasEscape = false;
    int end = at < to && bytes[at] == '"' ? stringEnd(bytes, at, to) : DECLINED;
    if (end == DECLINED
        || hasEscape
        || end - at > MAX_KEY_BYTES
        || keyCount == MAX_KEYS
        || before.next.length == MAX_BRANCHES) {
      return null;
    }
    byte[] quoted = Arrays.copyOfRange(bytes, at, end);
    for (Key earlier = before; earlier != null; earlier = earlier.before) {
      if (Arrays.equals(earlier.quoted, quoted)) {
        return null;
      }
    }
    String name = nameOf(quoted);
    if (row.pointers().child(name) != null) {
      return null;
    }
    row.reportField(name);
    Key key = new Key(before, quoted, row.usesOf(name));
    before.next = Arrays.copyOf(before.next, before.next.length + 1);
    before.next[before.next.length - 1] = key;
    keyCount++;
    return key;
  }

  private int valueEnd(byte[] bytes, int at, int to) {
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

  private int stringEnd(byte[] bytes, int quote, int to) {
    int at = quote + 1;
    while (at != DECLINED) {
      at = Bytes.findAny((byte) '"', (byte) '\\', ' ', bytes, at, to);
      if (at < to && bytes[at] == '"') {
        return at + 1;
      }
      at = at + 1 < to && bytes[at] == '\\' ? escapeEnd(bytes, at + 1, to) : DECLINED;
    }
    return DECLINED;
  }

  private int escapeEnd(byte[] bytes, int letter, int to) {
    hasEscape = true;
    if (bytes[letter] != 'u') {
      return ESCAPES.indexOf(bytes[letter]) < 0 ? DECLINED : letter + 1;
    }
    hasUnicodeEscape = true;
    int at = letter + 1;
    while (at < to && at <= letter + 4 && HexFormat.isHexDigit(bytes[at])) {
      at++;
    }
    return at > letter + 4 ? at : DECLINED;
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
