package dev.txn.engine.process.local;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.pipeline.Lookup;
import dev.txn.engine.rows.LookupRows;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Gives each attempt its lookups: the current files, or for a replay the versions that the
 * transaction joined. All workers share one instance.
 */
final class LookupFiles {
  private final List<Lookup> lookups;
  private final StateAccess stateAccess;
  private final Map<String, Version> newest = new HashMap<>();
  private final Set<String> keptByThisProcess = new HashSet<>();

  /** One version of a lookup file: its digest and its rows. */
  record Version(BatchInput.Part part, LookupRows rows) {}

  LookupFiles(List<Lookup> lookups, StateAccess stateAccess) {
    this.lookups = lookups;
    this.stateAccess = stateAccess;
  }

  /**
   * Reads every lookup, in its {@code pinned} version if it has one, and otherwise from the current
   * file.
   */
  synchronized List<Version> read(List<BatchInput.Part> pinned) throws IOException {
    List<Version> versions = new ArrayList<>();
    for (Lookup lookup : lookups) {
      Optional<BatchInput.Part> wanted =
          pinned.stream().filter(part -> part.name().equals(lookup.name())).findFirst();
      Version version = newest.get(lookup.name());
      if (version == null || !wanted.equals(Optional.of(version.part()))) {
        byte[] content =
            wanted.isPresent() ? readPinnedVersion(lookup, wanted.get()) : LookupRows.read(lookup);
        BatchInput.Part part = describe(lookup, content);
        if (version == null || !version.part().equals(part)) {
          version = new Version(part, LookupRows.decode(lookup, content));
          newest.put(lookup.name(), version);
        }
      }
      String digest = version.part().digest();
      if (stateAccess.keepsLookups()
          && !(keptByThisProcess.contains(digest) && stateAccess.lookups().has(digest))) {
        stateAccess.lookups().add(digest, version.rows().content());
        keptByThisProcess.add(digest);
      }
      versions.add(version);
    }
    return versions;
  }

  private byte[] readPinnedVersion(Lookup lookup, BatchInput.Part wanted) {
    return stateAccess
        .lookups()
        .find(wanted.digest())
        .filter(kept -> describe(lookup, kept).equals(wanted))
        .or(
            () ->
                Files.exists(lookup.file())
                    ? Optional.of(LookupRows.read(lookup))
                    : Optional.empty())
        .filter(found -> describe(lookup, found).equals(wanted))
        .orElseThrow(
            () ->
                new TxnException(
                    ErrorCode.LOOKUP_CHANGED,
                    lookup
                        + ": "
                        + lookup.label()
                        + " has changed, and what it was then is no longer kept",
                    "put it back as it was, or join today's with --current-lookups"));
  }

  private static BatchInput.Part describe(Lookup lookup, byte[] content) {
    InputDigest digest = new InputDigest();
    digest.update(content, 0, content.length);
    return digest.finish(lookup.name());
  }
}
