package dev.txn.engine.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Utf8;
import dev.txn.engine.support.Secrets;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Holds one bad record, with its place and the reason why it was rejected.
 *
 * @param raw the record as it was written
 * @param rawBase64 the record's exact bytes, if they are not valid UTF-8 and so do not fit in
 *     {@code raw}
 */
public record Reject(
    long txid, String source, long line, String reason, String raw, @Nullable String rawBase64) {
  public static Reject of(long txid, String source, long line, String reason, byte[] raw) {
    boolean isText = Utf8.firstInvalid(raw, 0, raw.length) < 0;
    return new Reject(
        txid,
        source,
        line,
        reason,
        new String(raw, UTF_8),
        isText ? null : Base64.getEncoder().encodeToString(raw));
  }

  /**
   * Whether both rejects are of the same input record. The source's name and any masked text are
   * ignored: files may be moved, and which secrets are masked depends on who runs txn.
   */
  public boolean isSameRecordAs(Reject other) {
    return line == other.line
        && (raw.equals(other.raw) || Secrets.mayBeMasked(raw) || Secrets.mayBeMasked(other.raw));
  }
}
