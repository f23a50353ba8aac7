package dev.txn.plugins.formats.text;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.Framing;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Converts an input from its configured encoding to UTF-8. A byte order mark overrules the setting.
 *
 * @param mixed whether each line that is valid UTF-8 is read as UTF-8, and only the other lines as
 *     {@code charset}
 */
public record TextEncoding(Charset charset, boolean mixed) {
  public static final TextEncoding DEFAULT = new TextEncoding(UTF_8, false);
  public static final String DOC =
      "Such as windows-1252. With auto, a line is UTF-8 if it can be, and Windows-1252 if not.";
  private static final int BOM_BYTES = 4;

  /** A format's own way to find its framing. */
  public interface Framer {
    Optional<Framing> find(InputStream input) throws IOException;
  }

  public static TextEncoding parse(String text) {
    try {
      return text.equals("auto")
          ? new TextEncoding(Charset.forName("windows-1252"), true)
          : new TextEncoding(Charset.forName(text), false);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "auto, or a name such as utf-8, windows-1252 or utf-16le", e);
    }
  }

  /**
   * Returns the input as UTF-8. Bytes that cannot be decoded stay invalid, so that only their
   * record is rejected.
   */
  public InputStream decode(InputStream input, String source) throws IOException {
    PushbackInputStream in = new PushbackInputStream(input, BOM_BYTES);
    byte[] first = in.readNBytes(BOM_BYTES);
    in.unread(first);
    Charset marked = detectByteOrderMark(first, source);
    if (marked == null && mixed) {
      return new TranscodingStream.WhereNeeded(in, charset);
    }
    Charset chosen = requireNonNullElse(marked, charset);
    return chosen.equals(UTF_8) ? in : new TranscodingStream.Whole(in, chosen);
  }

  /**
   * Finds where a growing input can be cut, as {@link Format#framing} does. The framer needs to
   * know only line ends and quotes that are single ASCII bytes, since it gets UTF-16 as UTF-8.
   */
  public Optional<Framing> framing(InputStream input, String source, Framer framer)
      throws IOException {
    InputStream in = Utf16Framing.rewindable(input);
    in.mark(BOM_BYTES);
    byte[] first = in.readNBytes(BOM_BYTES);
    in.reset();
    Charset chosen = requireNonNullElse(detectByteOrderMark(first, source), charset);
    if (!isWide(chosen)) {
      return framer.find(in);
    }
    for (Charset order : List.of(UTF_16LE, UTF_16BE)) {
      if (new String("\n".getBytes(order), chosen).equals("\n")) {
        return Utf16Framing.of(in, order, framer);
      }
    }
    throw new TxnException(
        ErrorCode.MALFORMED_INPUT,
        source + " is " + chosen + ", which cannot be cut while it grows",
        "read it whole, with the coordinator \"files\"");
  }

  /** The reason for rejecting a record whose bytes could not be decoded. */
  public String invalidTextReason() {
    return "the record is not valid "
        + (mixed ? "UTF-8 or " : "")
        + charset
        + "; if the file has another encoding, such as "
        + (charset.name().equals("windows-1252") ? "MacRoman or IBM850" : "windows-1252")
        + ", set \"encoding\"";
  }

  private @Nullable Charset detectByteOrderMark(byte[] first, String source) {
    String hex = HexFormat.of().formatHex(first);
    if (hex.equals("fffe0000") || hex.equals("0000feff")) {
      return Charset.forName("UTF-32");
    } else if (hex.startsWith("fffe")) {
      // This decoder consumes the mark, as that of UTF-16 does.
      return Charset.forName("x-UTF-16LE-BOM");
    } else if (hex.startsWith("feff")) {
      return StandardCharsets.UTF_16;
    } else if (hex.startsWith("efbbbf")) {
      return UTF_8;
    } else if (first.length == BOM_BYTES
        && !isWide(charset)
        && (first[0] == 0) == (first[2] == 0)
        && (first[1] == 0) == (first[3] == 0)
        && (first[0] == 0) != (first[1] == 0)) {
      throw new TxnException(
          ErrorCode.AMBIGUOUS_INPUT,
          source + " looks like UTF-16 without a byte order mark",
          "set \"encoding: utf-16" + (first[0] == 0 ? "be" : "le") + "\"");
    }
    return null;
  }

  private static boolean isWide(Charset charset) {
    return !new String(new byte[] {'\n', '"'}, charset).equals("\n\"");
  }
}
