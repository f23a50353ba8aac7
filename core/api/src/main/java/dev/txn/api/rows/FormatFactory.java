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

  /** Makes the format. */
  Format create(S settings);
}
