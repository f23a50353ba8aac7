package dev.txn.api.output;

import dev.txn.api.rows.DataType;

/**
 * A column of an output's query.
 *
 * @param type as DuckDB spells it, such as {@code BIGINT}, {@code DECIMAL(18,2)} or {@code
 *     VARCHAR[]}
 */
public record ResultColumn(String name, String type) {
  /** The description of its type. */
  public DataType dataType() {
    return DataType.of(type);
  }

  /**
   * The type without its parameters, or {@code JSON} for a nested type, since text files hold
   * nested values as JSON.
   */
  public String family() {
    return dataType().isWrittenAsJson() ? "JSON" : type.replaceFirst("(?s)\\(.*", "");
  }

  /** Whether its values are whole numbers. */
  public boolean isInteger() {
    return dataType().category() == DataType.Category.INTEGER;
  }

  /** Whether its values are numbers. */
  public boolean isNumber() {
    return dataType().isNumber();
  }

  /** The digits of a decimal after its point; otherwise 0. */
  public int scale() {
    return dataType() == DataType.DECIMAL
        ? Integer.parseInt(type.substring(type.indexOf(',') + 1, type.length() - 1).strip())
        : 0;
  }
}
