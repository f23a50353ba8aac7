package dev.txn.plugins.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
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
    Charset marked = detectByteOrderMark(in, source);
    if (marked == null && mixed) {
      return new TranscodingStream.WhereNeeded(in, charset);
    }
    Charset chosen = requireNonNullElse(marked, charset);
    return chosen.equals(UTF_8) ? in : new TranscodingStream.Whole(in, chosen);
  }

  /**
   * Returns the input unchanged, after checking that its encoding writes line ends and quotes as
   * single ASCII bytes.
   */
  public InputStream requireCuttable(InputStream input, String source) throws IOException {
    PushbackInputStream in = new PushbackInputStream(input, BOM_BYTES);
    Charset chosen = requireNonNullElse(detectByteOrderMark(in, source), charset);
    if (isWide(chosen)) {
      throw new TxnException(
          ErrorCode.MALFORMED_INPUT,
          source + " is " + chosen + ", which cannot be cut while it grows",
          "read it whole, with the coordinator \"files\"");
    }
    return in;
  }

  /** The reason for rejecting a record whose bytes could not be decoded. */
  public String invalidTextReason() {
    return "the record is not valid "
        + (mixed ? "UTF-8 or " : "")
        + charset
        + "; if the file has another encoding, such as windows-1252, set \"encoding\"";
  }

  private @Nullable Charset detectByteOrderMark(PushbackInputStream in, String source)
      throws IOException {
    byte[] first = in.readNBytes(BOM_BYTES);
    in.unread(first);
    String hex = HexFormat.of().formatHex(first);
    if (hex.equals("fffe0000") || hex.equals("0000feff")) {
      return Charset.forName("UTF-32");
    } else if (hex.startsWith("fffe") || hex.startsWith("feff")) {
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
