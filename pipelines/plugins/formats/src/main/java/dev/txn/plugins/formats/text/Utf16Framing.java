package dev.txn.plugins.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Framing;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import java.util.Optional;

/**
 * Cuts UTF-16 with a framing that knows only UTF-8. That framing measures the converted text, and a
 * second pass over the input finds how many bytes of UTF-16 that text came from.
 *
 * @param charset UTF-16 in one byte order
 * @param preamble includes the byte order mark, so that every slice is decoded like the first
 */
record Utf16Framing(Charset charset, Framing utf8, Extent preamble) implements Framing {
  private static final String MARK = "\uFEFF";

  /** {@code input} supports {@link InputStream#mark}. */
  static Optional<Framing> of(InputStream input, Charset charset, TextEncoding.Framer framer)
      throws IOException {
    input.mark(Integer.MAX_VALUE);
    byte[] first = input.readNBytes(Character.BYTES);
    if (first.length < Character.BYTES) {
      return Optional.of(
          new Utf16Framing(charset, (rest, goal, growth) -> Extent.NONE, Extent.NONE));
    }
    int markBytes = new String(first, charset).equals(MARK) ? Character.BYTES : 0;
    rewind(input, markBytes);
    // The mark overrules the setting "encoding", in case the format decodes this text once more.
    byte[] mark = MARK.getBytes(UTF_8);
    Framing utf8 =
        framer
            .find(
                new SequenceInputStream(
                    new ByteArrayInputStream(mark), new TranscodingStream.Growing(input, charset)))
            .orElse(null);
    if (utf8 == null) {
      return Optional.empty();
    }
    rewind(input, markBytes);
    long bytes = sourceBytes(input, charset, utf8.preamble().bytes() - mark.length);
    return Optional.of(
        new Utf16Framing(charset, utf8, new Extent(markBytes + bytes, utf8.preamble().lines())));
  }

  @Override
  public boolean holdsBackLastRecord() {
    return utf8.holdsBackLastRecord();
  }

  @Override
  public byte[] lineFeed() {
    return "\n".getBytes(charset);
  }

  @Override
  public Extent measure(InputStream input, long goal, Growth growth) throws IOException {
    InputStream in = rewindable(input);
    in.mark(Integer.MAX_VALUE);
    TranscodingStream text =
        growth == Growth.ENDED
            ? new TranscodingStream.Whole(in, charset)
            : new TranscodingStream.Growing(in, charset);
    // A log is mostly ASCII, which has half as many bytes in UTF-8.
    Extent records = utf8.measure(text, goal - goal / 2, growth);
    in.reset();
    if (growth == Growth.RESTING && text.endsInsideCharacter()) {
      // That character may begin another line of the last record.
      return measure(in, goal, Growth.GROWING);
    }
    return new Extent(sourceBytes(in, charset, records.bytes()), records.lines());
  }

  static InputStream rewindable(InputStream input) {
    return input.markSupported() ? input : new BufferedInputStream(input);
  }

  private static void rewind(InputStream input, int offset) throws IOException {
    input.reset();
    input.skipNBytes(offset);
  }

  /** How many bytes of the input give the first {@code utf8Bytes} bytes of its text. */
  private static long sourceBytes(InputStream input, Charset charset, long utf8Bytes)
      throws IOException {
    TranscodingStream text = new TranscodingStream.Whole(input, charset);
    byte[] block = new byte[1 << 16];
    long units = 0;
    for (long left = utf8Bytes; left > 0; left -= block.length) {
      int count = text.readNBytes(block, 0, (int) Math.min(left, block.length));
      for (int i = 0; i < count; i++) {
        boolean startsCharacter = (block[i] & 0xC0) != 0x80;
        boolean needsSurrogatePair = (block[i] & 0xF8) == 0xF0;
        units += (startsCharacter ? 1 : 0) + (needsSurrogatePair ? 1 : 0);
      }
    }
    // The last unit of an input that has ended may be only half there.
    return Math.min(units * Character.BYTES, text.bytesRead());
  }
}
