package dev.txn.plugins.kafka;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import java.util.Locale;

/** What a record has besides its value. Each can be a column. */
public enum RecordMetadataField {
  KEY(ColumnType.Kind.VARCHAR),
  HEADERS(ColumnType.Kind.JSON),
  TOPIC(ColumnType.Kind.VARCHAR),
  PARTITION(ColumnType.Kind.INTEGER),
  OFFSET(ColumnType.Kind.BIGINT),
  TIME(ColumnType.Kind.TIMESTAMPTZ);

  private final ColumnType.Kind type;

  RecordMetadataField(ColumnType.Kind type) {
    this.type = type;
  }

  String field() {
    return "_" + name().toLowerCase(Locale.ROOT);
  }

  Column column() {
    return new Column(field(), ColumnType.of(type));
  }
}
