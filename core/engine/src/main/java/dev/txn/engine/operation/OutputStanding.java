package dev.txn.engine.operation;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.RowFile;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.StagedFile;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.protocol.Destination;
import dev.txn.engine.sql.RowDifference;
import dev.txn.engine.sql.RowDigest;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How one output stands to the rows that today's pipeline gives for a transaction.
 *
 * @param rows that today's pipeline gives
 * @param rowsHeld that the output had; null if that cannot be told
 * @param sameAsCommitted whether today's rows are those that the log has on record for it
 * @param difference null unless the rows differ and both sides can be read
 */
public record OutputStanding(
    String name,
    Finding finding,
    long rows,
    @Nullable Long rowsHeld,
    boolean sameAsCommitted,
    @Nullable RowDifference difference) {
  /** What a replay found at one output, or has done about it. */
  public enum Finding {
    /** It has these rows already. */
    UNCHANGED,
    /** It lacks the transaction, or some of its partitions. */
    LACKING,
    DELIVERED,
    /** It holds other rows. */
    DIFFERS,
    REPLACED,
    /** It cannot be read back, so nobody knows. */
    LEFT_ALONE,
    APPENDED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A standing, and the staged rows that would put it right. */
  record Compared(
      OutputStanding standing, Destination destination, StagedOutput whole, StagedOutput needed) {}

  /**
   * Compares. An output where nothing {@code stays}, such as standard output, always lacks the
   * transaction.
   */
  static Compared compare(
      WriteAccess access, Transaction transaction, Outcome.Staged staged, int index, boolean stays)
      throws IOException {
    StagedOutput today = staged.outputs().get(index);
    Destination destination = access.destinations().get(index);
    Path folder = staged.order().folder();
    Prepared prepared = transaction.prepared();
    OutputStanding unknown =
        new OutputStanding(
            today.name(),
            Finding.LEFT_ALONE,
            today.rows(),
            null,
            prepared != null
                && prepared.outputs().stream()
                    .map(OutputRecord::staged)
                    .anyMatch(
                        then ->
                            then.name().equals(today.name())
                                && then.digest().equals(today.digest())),
            null);
    List<RowFile> files =
        stays
            ? destination.readBack(transaction.txid(), folder.resolve("held-" + index)).orElse(null)
            : List.of();
    if (files == null) {
      return new Compared(unknown, destination, today, today);
    }
    RowDigest held;
    try {
      held = access.processor().digest(files);
    } catch (IOException | TxnException unreadable) {
      access
          .retries()
          .conditions()
          .warn(Failures.classify(unreadable, Fault.PERMANENT).getMessage());
      return new Compared(unknown.as(Finding.DIFFERS), destination, today, today);
    }
    if (matches(held, today)) {
      return new Compared(
          unknown.holding(held, Finding.UNCHANGED, null),
          destination,
          today,
          new StagedOutput(today.name(), 0, RowDigest.NO_ROWS.text(), List.of()));
    }
    Set<String> partitions = files.stream().map(RowFile::partition).collect(Collectors.toSet());
    List<StagedFile> absent =
        today.files().stream().filter(file -> !partitions.contains(file.partition())).toList();
    RowDigest rest =
        access.processor().digest(absent.stream().map(file -> file.in(folder)).toList());
    if (matches(held.plus(rest), today)) {
      return new Compared(
          unknown.holding(held, Finding.LACKING, null),
          destination,
          today,
          new StagedOutput(today.name(), rest.rows(), rest.text(), absent));
    }
    RowDifference difference =
        access
            .processor()
            .difference(files, today.files().stream().map(file -> file.in(folder)).toList())
            .orElse(null);
    return new Compared(
        unknown.holding(held, Finding.DIFFERS, difference), destination, today, today);
  }

  static boolean matches(RowDigest digest, StagedOutput output) {
    return digest.rows() == output.rows() && digest.text().equals(output.digest());
  }

  OutputStanding as(Finding other) {
    return new OutputStanding(name, other, rows, rowsHeld, sameAsCommitted, difference);
  }

  private OutputStanding holding(RowDigest held, Finding found, @Nullable RowDifference how) {
    return new OutputStanding(name, found, rows, held.rows(), sameAsCommitted, how);
  }
}
