package dev.txn.plugins.kafka;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import java.util.Locale;

/** The fields of a Kafka record other than its value. Each can become a column. */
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
