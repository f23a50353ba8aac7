package dev.txn.plugins.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.rows.Utf8;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/**
 * Encodes one Kafka record as bytes, so that the engine can digest it and store it as kept input.
 * The whole record is encoded, whichever of its fields are columns today.
 *
 * <p>The layout is part of the state's format: the offset and the time as eight bytes each, and
 * then the key, the headers as JSON and the value. Each of the last three follows its length as
 * four bytes, which is -1 for null. Numbers are big-endian. A stream of records starts with a
 * version byte, the partition's number and the topic's name.
 */
@SuppressWarnings("ArrayRecordComponent") // Envelopes are never compared.
record RecordEnvelope(
    long offset,
    long time,
    byte @Nullable [] key,
    byte @Nullable [] headers,
    byte @Nullable [] value) {
  private static final int VERSION = 1;
  private static final JsonFactory JSON = new JsonFactory();

  static RecordEnvelope of(ConsumerRecord<byte[], byte[]> record) {
    Header[] headers = record.headers().toArray();
    return new RecordEnvelope(
        record.offset(),
        record.timestamp(),
        record.key(),
        headers.length == 0 ? null : asJson(headers),
        record.value());
  }

  static byte[] streamHeader(TopicPartition partition) {
    byte[] topic = partition.topic().getBytes(UTF_8);
    return putField(
            ByteBuffer.allocate(1 + 2 * Integer.BYTES + topic.length)
                .put((byte) VERSION)
                .putInt(partition.partition()),
            topic)
        .array();
  }

  /** Reads the header of a stream, which names its partition; empty if the stream has no bytes. */
  static Optional<TopicPartition> readStreamHeader(DataInputStream in) throws IOException {
    int version = in.read();
    if (version < 0) {
      return Optional.empty();
    } else if (version != VERSION) {
      throw new IOException("these are not records that this txn has read from Kafka");
    }
    int partition = in.readInt();
    return Optional.of(
        new TopicPartition(
            new String(requireNonNullElse(readField(in), new byte[0]), UTF_8), partition));
  }

  /** Reads the next record, or returns null at the end of the stream. */
  static @Nullable RecordEnvelope read(DataInputStream in) throws IOException {
    in.mark(1);
    if (in.read() < 0) {
      return null;
    }
    in.reset();
    return new RecordEnvelope(
        in.readLong(), in.readLong(), readField(in), readField(in), readField(in));
  }

  byte[] bytes() {
    ByteBuffer bytes =
        ByteBuffer.allocate(
            2 * Long.BYTES
                + 3 * Integer.BYTES
                + lengthOf(key)
                + lengthOf(headers)
                + lengthOf(value));
    return putField(putField(putField(bytes.putLong(offset).putLong(time), key), headers), value)
        .array();
  }

  private static int lengthOf(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }

  private static ByteBuffer putField(ByteBuffer into, byte @Nullable [] bytes) {
    return bytes == null ? into.putInt(-1) : into.putInt(bytes.length).put(bytes);
  }

  private static byte @Nullable [] readField(DataInputStream in) throws IOException {
    int length = in.readInt();
    byte[] bytes = length < 0 ? null : in.readNBytes(length);
    if (lengthOf(bytes) < length) {
      throw new EOFException("a record is cut short");
    }
    return bytes;
  }

  /**
   * Encodes the headers as a JSON object. A repeated name gets an array of values. A value that is
   * not UTF-8 becomes an object with the field base64.
   */
  private static byte[] asJson(Header[] headers) {
    Map<String, List<Header>> byName =
        Stream.of(headers)
            .collect(Collectors.groupingBy(Header::key, LinkedHashMap::new, Collectors.toList()));
    ByteArrayOutputStream json = new ByteArrayOutputStream();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), json)) {
      out.writeStartObject();
      byName.forEach(
          (name, all) -> {
            out.writeName(name);
            if (all.size() == 1) {
              write(all.get(0).value(), out);
            } else {
              out.writeStartArray();
              all.forEach(header -> write(header.value(), out));
              out.writeEndArray();
            }
          });
      out.writeEndObject();
    }
    return json.toByteArray();
  }

  private static void write(byte @Nullable [] value, JsonGenerator out) {
    if (value == null) {
      out.writeNull();
    } else if (Utf8.firstInvalid(value, 0, value.length) < 0) {
      out.writeString(new String(value, UTF_8));
    } else {
      out.writeStartObject()
          .writeStringProperty("base64", Base64.getEncoder().encodeToString(value))
          .writeEndObject();
    }
  }
}
