package dev.txn.plugins.jdbc.output;

import dev.txn.api.output.Merge;
import dev.txn.api.output.ResultColumn;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.types.TypeMapping;
import java.util.function.BinaryOperator;

/** Builds the SQL from which a database computes the merged value of one column. */
record SqlMergeOperations(TypeMapping types, TableColumn column, ResultColumn given)
    implements Merge.Operations<String> {
  @Override
  public String unlessNull(String held, String incoming, BinaryOperator<String> combiner) {
    return "case when %1$s is null then %2$s when %2$s is null then %1$s else %3$s end"
        .formatted(held, incoming, combiner.apply(held, incoming));
  }

  @Override
  public String add(String left, String right) {
    return types.sum(left, right, column, given);
  }

  @Override
  public String ifLess(String left, String right, String then, String otherwise) {
    return "case when %s then %s else %s end"
        .formatted(types.isLess(left, right, column, given), then, otherwise);
  }
}
