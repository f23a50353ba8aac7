package dev.txn.plugins.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.ResultColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;

/**
 * Converts each staged row to a Kafka record. Values are copied from the row's JSON text, so their
 * spelling does not change.
 */
final class RecordEncoder {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .build())
          .build();

  private final String topic;
  private final List<String> key;
  private final @Nullable String value;

  /**
   * One column of a row.
   *
   * @param json the name and the value, exactly as in the row's JSON
   * @param text the value alone; null for NULL
   */
  private record Field(String json, @Nullable String text) {}

  /**
   * Creates an encoder, and throws if the settings name a column that is not in {@code columns}. An
   * empty list means that the columns are unknown, and is not checked.
   */
  static RecordEncoder of(KafkaCommitterFactory.Settings settings, List<ResultColumn> columns) {
    return new RecordEncoder(settings, columns);
  }

  private RecordEncoder(KafkaCommitterFactory.Settings settings, List<ResultColumn> columns) {
    this.topic = settings.topic();
    this.key =
        requireNonNullElse(settings.key(), List.<String>of()).stream()
            .map(name -> resolveColumnName(name, "key", columns))
            .distinct()
            .toList();
    this.value =
        settings.value() == null ? null : resolveColumnName(settings.value(), "value", columns);
  }

  ProducerRecord<byte[], byte[]> recordOf(String row) {
    Map<String, Field> fields = key.isEmpty() && value == null ? Map.of() : fieldsOf(row);
    Function<String, Field> field = name -> requireNonNull(fields.get(name));
    String keyText =
        switch (key.size()) {
          case 0 -> null;
          case 1 -> field.apply(key.get(0)).text();
          default -> key.stream().map(field).map(Field::json).collect(joining(",", "{", "}"));
        };
    String valueText = value == null ? row : field.apply(value).text();
    return new ProducerRecord<>(
        topic,
        keyText == null ? null : keyText.getBytes(UTF_8),
        valueText == null ? null : valueText.getBytes(UTF_8));
  }

  private Map<String, Field> fieldsOf(String row) {
    Map<String, Field> fields = new HashMap<>();
    try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), row.toCharArray())) {
      parser.nextToken();
      for (String name = parser.nextName(); name != null; name = parser.nextName()) {
        int nameStart = (int) parser.currentTokenLocation().getCharOffset();
        JsonToken token = parser.nextToken();
        int start = (int) parser.currentTokenLocation().getCharOffset();
        parser.skipChildren();
        if (key.contains(name) || name.equals(value)) {
          parser.finishToken();
          int end = (int) parser.currentLocation().getCharOffset();
          fields.put(
              name,
              new Field(
                  row.substring(nameStart, end),
                  switch (token) {
                    case VALUE_NULL -> null;
                    case VALUE_STRING -> parser.getString();
                    default -> row.substring(start, end);
                  }));
        }
      }
    }
    return fields;
  }

  private static String resolveColumnName(String wanted, String role, List<ResultColumn> columns) {
    return columns.isEmpty()
        ? wanted
        : columns.stream()
            .map(ResultColumn::name)
            .filter(wanted::equalsIgnoreCase)
            .findFirst()
            .orElseThrow(
                () ->
                    new TxnException(
                        ErrorCode.COLUMN_MISMATCH,
                        "there is no column \"" + wanted + "\" for its " + role,
                        "add it in \"sql\", or choose from: "
                            + columns.stream().map(ResultColumn::name).collect(joining(", "))));
  }
}
