package dev.txn.plugins.kafka;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.InputListener;
import java.util.List;

/**
 * Passes on what the format of the values reports, and adds the metadata fields to the fields that
 * it names. It adds none for a format that names no fields, such as CSV, since the engine would
 * then take all the other columns for absent.
 */
final class MetadataFieldReporter implements InputListener {
  private final InputListener engine;
  private List<RecordMetadataField> unreported;

  MetadataFieldReporter(InputListener engine, List<RecordMetadataField> included) {
    this.engine = engine;
    this.unreported = included;
  }

  @Override
  public void field(String name) {
    unreported.forEach(part -> engine.field(part.field()));
    unreported = List.of();
    engine.field(name);
  }

  @Override
  public void header(List<String> names) {
    engine.header(names);
  }

  @Override
  public void types(List<Column> fields) {
    engine.types(fields);
  }

  @Override
  public void warn(String message) {
    engine.warn(message);
  }
}
