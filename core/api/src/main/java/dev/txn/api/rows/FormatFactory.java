package dev.txn.api.rows;

import dev.txn.api.PluginFactory;
import java.util.List;

/**
 * Makes the {@link Format} that an emitter names.
 *
 * @param <S> its settings, which users write beside the emitter's settings
 */
public interface FormatFactory<S extends Record> extends PluginFactory<S> {
  /**
   * The columns of a format whose fields are fixed. Users may then declare only some of these, with
   * other names or types. If it is empty, the user declares the columns.
   */
  default List<Column> columns(S settings) {
    return List.of();
  }

  /**
   * The names of all the fields that a record can have, which may be more than {@link #columns}
   * gives. If it is empty, any name is possible.
   */
  default List<String> fields(S settings) {
    return columns(settings).stream().map(Column::name).toList();
  }

  /** Makes the format. */
  Format create(S settings);
}
