package dev.txn.engine.pipeline;

import java.math.BigDecimal;

/** The most bad records that a transaction may have: a number, or a share of all its records. */
public record RejectLimit(BigDecimal amount, boolean isPercent) {
  private static final BigDecimal HUNDRED = BigDecimal.valueOf(100);

  public static RejectLimit parse(String text) {
    if (!text.matches("\\d{1,18}|(100|\\d\\d?(\\.\\d{1,9})?) ?%")) {
      throw new IllegalArgumentException("a number such as 100, or a share such as 1%");
    }
    return new RejectLimit(new BigDecimal(text.replaceAll("[ %]", "")), text.endsWith("%"));
  }

  /** Whether this many rejects exceed the limit, however many good records follow. */
  public boolean isExceededBy(long rejected) {
    return !isPercent && rejected > amount.longValue();
  }

  public boolean isExceededBy(long rejected, long all) {
    return isExceededBy(rejected)
        || (isPercent
            && BigDecimal.valueOf(rejected)
                    .multiply(HUNDRED)
                    .compareTo(amount.multiply(BigDecimal.valueOf(all)))
                > 0);
  }

  @Override
  public String toString() {
    return amount.toPlainString() + (isPercent ? "%" : "");
  }
}
