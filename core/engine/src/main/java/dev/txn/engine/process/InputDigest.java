package dev.txn.engine.process;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.txn.api.io.BlockInputStream;
import dev.txn.api.source.ByteInput;
import dev.txn.engine.log.BatchInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/** The SHA-256 of one part of a batch, and of a batch from its parts. */
public final class InputDigest {
  private final MessageDigest sha256;
  private long bytes;

  InputDigest() {
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("this Java has no SHA-256", e);
    }
  }

  /** Reads an input to its end, and describes it as an attempt would. */
  public static BatchInput.Part of(ByteInput input) throws IOException {
    InputDigest digest = new InputDigest();
    try (InputStream in = input.open()) {
      digest.watch(in).transferTo(OutputStream.nullOutputStream());
    }
    return digest.finish(input.name());
  }

  /** Names are left out, so that input which has only moved is still the same. */
  static String ofParts(List<BatchInput.Part> parts) {
    InputDigest whole = new InputDigest();
    parts.forEach(part -> whole.sha256.update(part.digest().getBytes(US_ASCII)));
    return whole.finish("").digest();
  }

  void update(byte[] data, int from, int to) {
    sha256.update(data, from, to - from);
    bytes += to - from;
  }

  /**
   * A view of the stream that digests and copies all that is read or skipped. Closing it does
   * nothing.
   */
  InputStream watch(InputStream in, OutputStream... copies) {
    return new BlockInputStream() {

      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = in.read(buffer, offset, length);
        if (count > 0) {
          update(buffer, offset, offset + count);
          for (OutputStream copy : copies) {
            copy.write(buffer, offset, count);
          }
        }
        return count;
      }
    };
  }

  BatchInput.Part finish(String name) {
    return new BatchInput.Part(name, bytes, "sha256:" + HexFormat.of().formatHex(sha256.digest()));
  }
}
