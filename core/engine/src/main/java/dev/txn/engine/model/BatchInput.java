package dev.txn.engine.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an emitter gave for a transaction.
 *
 * @param digest of all the parts, in order
 * @param records the good ones, duplicates included
 * @param rejected the bad ones
 * @param lookups the files that it was joined with, by the lookups' names
 * @param dedupe null without {@code dedupe}
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record BatchInput(
    String digest,
    long records,
    long rejected,
    List<Part> parts,
    List<Part> lookups,
    @Nullable Deduped dedupe) {
  /** One file, program output or run of rows. For bytes, the digest is what sha256sum gives. */
  public record Part(String name, long bytes, String digest) {}

  /** How many records were dropped, and a checksum of which keys were kept and which were not. */
  public record Deduped(long duplicates, long checksum) {}

  public BatchInput {
    lookups = requireNonNullElse(lookups, List.of());
  }

  public long duplicates() {
    return dedupe == null ? 0 : dedupe.duplicates();
  }

  /** The same reading, with the lookups that other SQL has joined in addition. */
  public BatchInput alsoJoining(List<Part> more) {
    return new BatchInput(
        digest,
        records,
        rejected,
        parts,
        Stream.concat(lookups.stream(), more.stream()).distinct().toList(),
        dedupe);
  }

  /** Whether a later reading has the same digests and counts. Names may have changed. */
  public boolean agreesWith(BatchInput later) {
    return digest.equals(later.digest)
        && rejected == later.rejected
        && lookups.equals(later.lookups)
        && Objects.equals(dedupe, later.dedupe);
  }
}
