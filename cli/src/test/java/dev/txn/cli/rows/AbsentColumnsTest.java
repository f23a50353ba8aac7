package dev.txn.cli.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.Column;
import dev.txn.cli.InFolder;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.plugin.Plugins;
import dev.txn.engine.rows.ChunkWriter;
import dev.txn.engine.rows.DecodeOptions;
import dev.txn.engine.rows.FieldObserver;
import dev.txn.engine.yaml.PipelineFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The warning of a declared column that no record has, for emitters other than files. */
class AbsentColumnsTest extends InFolder {
  @Test
  void aProgramsRecordsAreWatched() throws IOException {
    write("records", "{\"id\":1}\n");
    pipeline(
        "coordinator: {type: cursor}\n"
            + "emitter: {type: exec, command: [cat, records], columns: {id: int, name: text, note:"
            + " {type: text, optional: true}}}\n"
            + TO_OUT);
    assertThat(txn("preview").exits(0).err())
        .contains("the field \"name\"")
        .doesNotContain("\"id\"", "\"note\"");
  }

  @Test
  void aFieldInATapsSchemaIsNotAbsent() throws IOException {
    write(
        "messages",
        """
        {"type":"SCHEMA","stream":"s","schema":{"properties":{"id":{"type":"integer"},"note":{"type":"string"}}}}
        {"type":"RECORD","stream":"s","record":{"id":1}}
        {"type":"STATE","value":{"at":1}}
        """);
    pipeline(
        "coordinator: {type: cursor}\n"
            + "emitter: {type: singer, command: [sh, -c, cat messages], columns: {id: int, name:"
            + " text, note: text}}\n"
            + TO_OUT);
    assertThat(run().remarks()).contains("the field \"name\"").doesNotContain("\"id\"", "\"note\"");
  }

  @Test
  void kafkasOwnColumnsAreNeverAbsentAndMakeNoOtherSeemSo() throws IOException {
    assertThat(absentInKafka("columns: {id: int, name: text}", "{\"id\":1}"))
        .singleElement()
        .asString()
        .contains("\"name\"");
    assertThat(absentInKafka("format: csv, header: false, columns: {id: int}", "1")).isEmpty();
  }

  /** Decodes one record without a key or headers, in the bytes that the emitter would give. */
  private List<String> absentInKafka(String settings, String value) throws IOException {
    String yaml =
        "coordinator: {type: kafka, brokers: 'b:1', topics: t}\n"
            + "emitter: {type: kafka, include: [key, offset], "
            + settings
            + "}";
    Pipeline pipeline =
        new PipelineFile(folder, Path.of("p.yaml"), Map.of(), yaml)
            .load(Plugins.find(folder, ""), "stdout");
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream envelope = new DataOutputStream(bytes);
    envelope.writeBytes("\1\0\0\0\0\0\0\0\1t" + "\0".repeat(2 * Long.BYTES));
    for (int length : new int[] {-1, -1, value.length()}) {
      envelope.writeInt(length);
    }
    envelope.writeBytes(value);
    List<Column> columns = pipeline.transform().columns();
    FieldObserver fields = new FieldObserver(columns, pipeline.source().columns());
    ChunkWriter rows =
        new ChunkWriter(
            columns,
            columns,
            DecodeOptions.of(pipeline, Instant.EPOCH),
            fields,
            new BitSet(),
            chunk -> {},
            (source, line, reason, raw) -> {});
    pipeline.source().format().decode(new ByteArrayInputStream(bytes.toByteArray()), rows);
    assertThat(rows.records()).isOne();
    return fields.describeAbsentColumns();
  }
}
