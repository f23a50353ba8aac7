package dev.txn.api.output;

/**
 * A column of an output's query.
 *
 * @param type as DuckDB spells it, such as {@code BIGINT}, {@code DECIMAL(18,2)} or {@code
 *     VARCHAR[]}
 */
public record ResultColumn(String name, String type) {
  /**
   * The type without its parameters, or {@code JSON} for a nested type, since text files hold
   * nested values as JSON.
   */
  public String family() {
    return type.endsWith("]") || type.matches("(?s)(STRUCT|TUPLE|MAP|UNION)\\(.*")
        ? "JSON"
        : type.replaceFirst("(?s)\\(.*", "");
  }

  /** Whether its values are whole numbers. */
  public boolean isInteger() {
    return family().matches("U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)");
  }

  /** Whether its values are numbers. */
  public boolean isNumber() {
    return isInteger() || family().matches("DECIMAL|FLOAT|DOUBLE");
  }

  /** The digits of a decimal after its point; otherwise 0. */
  public int scale() {
    return family().equals("DECIMAL")
        ? Integer.parseInt(type.substring(type.indexOf(',') + 1, type.length() - 1).strip())
        : 0;
  }
}
