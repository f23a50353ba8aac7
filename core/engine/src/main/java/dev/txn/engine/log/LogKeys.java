package dev.txn.engine.log;

import dev.txn.api.rows.Column;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.LeftOutput;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.RunFailure;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.model.StateTable;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.StreamTotals;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.rows.Erasures;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * Defines every key of the log, and names the value that each holds, which is JSON unless it is a
 * dedupe entry. The keys are part of the stored format.
 */
final class LogKeys {
  /** {@link StateIdentity}. */
  static final String IDENTITY = "identity";

  /** {@link LogTotals}. */
  static final String TOTALS = "progress";

  /** {@link LastDefinition}. */
  static final String LAST_DEFINITION = "setup";

  /** An array of {@link OutputState}, for the outputs that are not templates. */
  static final String OUTPUTS = "outputs";

  /**
   * Prefix of an output's name: the {@link OutputState} of an output that a template stands for.
   */
  static final String OUTPUTS_OF_TEMPLATES = "output/";

  /** Prefix of a stream's name: its {@link StreamState}. */
  static final String STREAMS = "stream/";

  /** An array of the names that the coordinator last gave for the source's streams. */
  static final String REPORTED_STREAMS = "reported-streams";

  /** Prefix of a stream's name: its {@link StreamTotals}. */
  static final String STREAM_TOTALS = "stream-totals/";

  /** Present while the first load of the source is not over. */
  static final String INCOMPLETE = "incomplete";

  /** {@link RunFailure}. */
  static final String FAILURE = "failure";

  /** The key of the newest prepared columns that include a guessed column. */
  static final String COLUMNS = "columns";

  /** {@link Intent}, while a replay or a rewind is unfinished. */
  static final String INTENT = "intent";

  /** The first txid that an abandoned repair has left half done. */
  static final String HALF_CHANGED_FROM = "given-up";

  /**
   * Prefix of a txid: present if some output holds rows from an older reading of that transaction's
   * input.
   */
  static final String OUTDATED = "outdated/";

  /** {@link StoredMasks}. */
  static final String MASKS = "stand-ins";

  /** With an output's name: present if it has had rows of an input that the log no longer knows. */
  static final String FORGOTTEN_INPUT = "forgotten-input/";

  /** Present in a backup, and in a restored state until every output's mark has been checked. */
  static final String RESTORED = "restored";

  /** Prefix of an output's name: the output's {@link StateTable}. */
  static final String TABLES = "table/";

  /** Prefix of a txid: the transaction's {@link CoordinatorStore.Undo}. */
  static final String STORE_UNDO = "store-undo/";

  /**
   * Prefix of a txid and a chunk number: some of the dedupe keys that the transaction holds, one
   * per line.
   */
  static final String KEY_LISTS = "keys-of/";

  /** The txids whose dedupe keys a rewind still needs. */
  static final String PINNED_KEYS = "pinned-keys";

  /** Prefix of a txid: the size of the transaction's kept input. */
  static final String KEPT = "kept/";

  /** The total size of all kept input. */
  static final String KEPT_BYTES = "kept-bytes";

  /** {@link Erasures}. */
  static final String ERASURES = "erasures";

  /** {@link ErasureLog.Unfinished}, while an erasure is unfinished. */
  static final String ERASING = "erasing";

  /** An array of {@link LeftOutput}. */
  static final String LEFT_OUTPUTS = "left-outputs";

  /** Prefix of an output's name: the txid up to which all its extra rows have been removed. */
  static final String EXTRA_REMOVED = "extra-removed/";

  /** The txid up to which the outputs may differ from the log, since txn adopt took their marks. */
  static final String ADOPTED_UP_TO = "adopted-up-to";

  /** An array of {@link MissedWork}. */
  static final String MISSED_WORK = "missed-work";

  /** A random id, which each replay, rewind, reset and adopt renews. */
  static final String REVISION = "revision";

  /** The prefixes of the entries that a reset keeps. */
  static final List<String> SURVIVING_RESET =
      List.of(
          FORGOTTEN_INPUT,
          LAST_DEFINITION,
          "definition/",
          OUTPUTS,
          OUTPUTS_OF_TEMPLATES,
          MASKS,
          ERASURES,
          ERASING,
          LogKeys.LAST_ERASURE);

  /** A random id, which each finished erasure renews. */
  static final String LAST_ERASURE = "last-erasure";

  static final String REJECTS = "reject/";
  static final String REFUSALS = "refused/";

  /**
   * The prefixes of the entries that can hold a value of a record, and what a message calls them.
   */
  static final Map<String, String> WITH_DATA =
      Map.of(
          "row/",
          "rows of a state output that have the value in another column, or are beyond reach",
          REJECTS,
          "rejects that have the value in another field",
          "txn/",
          "the names or positions of inputs in the log",
          "store",
          "the source's positions in the state",
          "definition/",
          "SQL that the log has recorded");

  private LogKeys() {}

  /**
   * The txid up to which the user has accepted an output's extra rows, which the log has no record
   * of.
   */
  static String extraKept(String output) {
    return "extra-kept/" + output;
  }

  static String kept(long txid) {
    return KEPT + sortable(txid);
  }

  /** {@link Intent.Step}, numbered from 0. */
  static String step(long index) {
    return "intent/" + sortable(index);
  }

  /** Prefix of a row key: that row of a {@link StateTable}, as a JSON array. */
  static String rowsOf(StateTable table) {
    return "row/" + table.id() + "/";
  }

  /** The newest txid that holds a dedupe key. */
  static String dedupeKey(String hash) {
    return "key/" + hash;
  }

  static String keyListsOf(long txid) {
    return KEY_LISTS + sortable(txid) + "/";
  }

  /** Prefix of a dedupe key that the transaction dropped: the txid that held the key. */
  static String droppedBy(long txid) {
    return "dropped/" + sortable(txid) + "/";
  }

  /** The newest txid that joined the lookup file with this digest. */
  static String lookupUse(String digest) {
    return "lookup/" + digest;
  }

  /** Parses the txid that follows {@code prefix} in a key. */
  static long txidAfter(String prefix, String key) {
    return HexFormat.fromHexDigitsToLong(key, prefix.length(), prefix.length() + 2 * Long.BYTES);
  }

  /** The txid before a gap that {@code txn adopt} left, stored under the last txid of the gap. */
  static String gap(long txid) {
    return "gap/" + sortable(txid);
  }

  /** An array of {@link Column}. */
  static String columns(String key) {
    return "columns/" + key;
  }

  /** {@link Transaction}. */
  static String transaction(long txid) {
    return "txn/" + sortable(txid);
  }

  /** {@link Reject}, numbered from 0. The transaction stores their count. */
  static String reject(long txid, long index) {
    return REJECTS + sortable(txid) + "/" + sortable(index);
  }

  /** {@link Reject}, for a row that an output has refused. */
  static String refusal(long txid, String output, long index) {
    return REFUSALS + sortable(txid) + "/" + output + "/" + sortable(index);
  }

  /** {@link Definition}. */
  static String definition(String key) {
    return "definition/" + key;
  }

  /** A value in the coordinator's store. */
  static String store(String key) {
    return "store/" + key;
  }

  static String storeUndo(long txid) {
    return STORE_UNDO + sortable(txid);
  }

  static String sortable(long number) {
    return HexFormat.of().toHexDigits(number);
  }
}
