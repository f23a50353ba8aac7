package dev.txn.engine.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Utf8;
import dev.txn.engine.support.Secrets;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * A bad record.
 *
 * @param raw the record as it was written
 * @param rawBase64 its exact bytes, if they are not valid UTF-8 and so {@code raw} cannot hold them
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
   * Files may be moved, and the secrets that are masked in a record depend on who runs txn. So
   * neither counts.
   */
  public boolean isSameRecordAs(Reject other) {
    return line == other.line
        && (raw.equals(other.raw) || Secrets.mayBeMasked(raw) || Secrets.mayBeMasked(other.raw));
  }
}
