package dev.txn.engine.sql;

import dev.txn.api.source.NumberRange;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The SQL functions that speak of the transaction, and DuckDB's clock stopped at its time. */
final class TransactionFunctions {
  // Temporary macros come before built-in functions, also where a keyword such as current_date or
  // another macro such as ago() leads to one.
  private static final String ALWAYS =
      """
      create temp macro txid() as getvariable('txn_txid')::bigint;
      create temp macro txn_time() as make_timestamptz(getvariable('txn_micros')::bigint);
      create temp macro now() as txn_time();
      create temp macro get_current_timestamp() as txn_time();
      create temp macro transaction_timestamp() as txn_time();
      create temp macro current_localtimestamp() as txn_time()::timestamp;
      create temp macro "current_date"() as txn_time()::date;
      create temp macro today() as txn_time()::date;
      create temp macro get_current_time() as txn_time()::timetz;
      create temp macro current_localtime() as txn_time()::timestamp::time;
      create temp macro age(since) as system.main.age(txn_time()::date::timestamp, since),
        (until, since) as system.main.age(until, since);
      """;
  private static final String FOR_RANGES =
      """
      create temp macro txn_from() as getvariable('txn_from')::bigint;
      create temp macro txn_to() as getvariable('txn_to')::bigint;
      """;

  private TransactionFunctions() {}

  /** Statements that define the functions, with values that serve for binding. */
  static String define(boolean hasRange) {
    return set(1, Instant.EPOCH, new NumberRange(0, 1)) + ALWAYS + (hasRange ? FOR_RANGES : "");
  }

  /** Statements that make the functions speak of one transaction. */
  static String set(long txid, Instant time, @Nullable NumberRange range) {
    String always =
        variable("txn_txid", txid)
            + variable("txn_micros", time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
    return range == null
        ? always
        : always + variable("txn_from", range.from()) + variable("txn_to", range.to());
  }

  private static String variable(String name, long value) {
    return "set variable " + name + " = " + value + ";";
  }
}
