package dev.txn.plugins.jdbc.snapshot;

import dev.txn.api.rows.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A column of a source table.
 *
 * @param definition changes whenever the column's values may have changed without a write to their
 *     rows
 * @param readings the ways to read it, best first. The last one holds every value
 */
public record SourceColumn(
    String name, String definition, boolean isNullable, Order order, List<Reading> readings) {
  /** How the database compares the column's values with a literal. */
  public enum Order {
    NUMBER,
    TIME,
    TEXT,
    BYTES,
    /** Each value has a type of its own, as in SQLite. */
    BY_VALUE,
    /** A comparison with a literal may not agree with ORDER BY, so txn sets no bounds on it. */
    NONE
  }

  /**
   * One way to read a column. In its SQL, {@code {}} stands for the column.
   *
   * @param misfit the condition that {@code type} cannot hold a value; null if it holds all
   */
  public record Reading(ColumnType type, String select, @Nullable String misfit) {
    static Reading of(String type) {
      return of(type, "{}");
    }

    static Reading of(String type, String select) {
      return new Reading(ColumnType.parse(type), select, null);
    }

    Reading unless(String condition) {
      return new Reading(type, select, condition);
    }

    /** The ways to read numbers whose declared digits no decimal holds. The last is text. */
    static List<Reading> ofLooseNumber(String select, IntFunction<String> misfitAtScale) {
      List<Reading> readings = new ArrayList<>();
      // A quotient has up to 20 places in PostgreSQL.
      for (int scale : List.of(9, 20, 30, 0)) {
        readings.add(of("decimal(38," + scale + ")", select).unless(misfitAtScale.apply(scale)));
      }
      readings.add(of("varchar", select));
      return readings;
    }

    /** The condition that an exact number does not fit a decimal of 38 digits. */
    static String exceedsDecimal(String number, int scale) {
      return "(%1$s <> round(%1$s, %2$s) or abs(%1$s) >= 1%3$s)"
          .formatted(number, scale, "0".repeat(38 - scale));
    }
  }

  /** Returns the reading that gives this type, or else the best one. */
  public Reading readingOf(@Nullable String type) {
    return readings.stream()
        .filter(reading -> reading.type().toString().equals(type))
        .findFirst()
        .orElse(readings.get(0));
  }
}
