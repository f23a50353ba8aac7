package dev.txn.engine.process.input;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.txn.api.source.ByteInput;
import dev.txn.engine.model.BatchInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/**
 * Computes the SHA-256 of one part of a batch, and the digest of a whole batch from those of its
 * parts.
 */
public final class InputDigest {
  private final MessageDigest sha256;
  private long bytes;

  public InputDigest() {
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
      in.transferTo(digest.feeding());
    }
    return digest.finish(input.name());
  }

  /**
   * The digest of a whole batch. Names are left out, so that input which has only moved has the
   * same digest.
   */
  public static String ofParts(List<BatchInput.Part> parts) {
    InputDigest whole = new InputDigest();
    parts.forEach(part -> whole.sha256.update(part.digest().getBytes(US_ASCII)));
    return whole.finish("").digest();
  }

  public void update(byte[] data, int from, int to) {
    sha256.update(data, from, to - from);
    bytes += to - from;
  }

  /** A stream that digests what is written, and passes it on. Closing it does nothing. */
  public OutputStream feeding(OutputStream... copies) {
    return new OutputStream() {
      @Override
      public void write(int one) throws IOException {
        write(new byte[] {(byte) one}, 0, 1);
      }

      @Override
      public void write(byte[] buffer, int offset, int length) throws IOException {
        update(buffer, offset, offset + length);
        for (OutputStream copy : copies) {
          copy.write(buffer, offset, length);
        }
      }
    };
  }

  public BatchInput.Part finish(String name) {
    return new BatchInput.Part(name, bytes, "sha256:" + HexFormat.of().formatHex(sha256.digest()));
  }
}
