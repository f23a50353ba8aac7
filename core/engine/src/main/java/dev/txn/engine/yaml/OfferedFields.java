package dev.txn.engine.yaml;

import dev.txn.api.rows.Column;
import java.util.List;

/**
 * The fields that an emitter or its format is known to give.
 *
 * @param columns the columns if the user declares none; if there are none, they are guessed
 * @param names the fields that a declared column may take; if there are none, it may take any
 */
record OfferedFields(List<Column> columns, List<String> names) {
  static OfferedFields of(List<Column> columns) {
    return new OfferedFields(columns, columns.stream().map(Column::name).toList());
  }
}
