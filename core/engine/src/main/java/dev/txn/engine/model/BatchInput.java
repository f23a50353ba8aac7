package dev.txn.engine.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Summarizes the input that an emitter read for a transaction.
 *
 * @param digest the digest of all the parts, in order
 * @param records the number of good records, duplicates included
 * @param rejected the number of bad records
 * @param lookups the lookup files that the batch was joined with, each under its lookup's name
 * @param dedupe null if the pipeline has no {@code dedupe}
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

  /** The number of duplicates dropped, and a checksum of which keys were kept and which dropped. */
  public record Deduped(long duplicates, long checksum) {}

  public BatchInput {
    lookups = requireNonNullElse(lookups, List.of());
  }

  public long duplicates() {
    return dedupe == null ? 0 : dedupe.duplicates();
  }

  /** Returns a copy that also lists these lookups, which changed SQL has joined. */
  public BatchInput withLookupsAdded(List<Part> more) {
    return new BatchInput(
        digest,
        records,
        rejected,
        parts,
        Stream.concat(lookups.stream(), more.stream()).distinct().toList(),
        dedupe);
  }

  /**
   * Whether a later read of the input has the same digests and counts. The names of the parts may
   * differ.
   */
  public boolean agreesWith(BatchInput later) {
    return digest.equals(later.digest)
        && rejected == later.rejected
        && lookups.equals(later.lookups)
        && Objects.equals(dedupe, later.dedupe);
  }
}
