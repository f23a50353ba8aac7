package dev.txn.engine.process.local;

import com.github.luben.zstd.ZstdInputStream;
import com.github.luben.zstd.ZstdOutputStream;
import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.Durable;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.engine.support.Secrets;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Writes the kept input of one batch, and emits it again for a replay. The folder has a zstd file
 * for each input, and a list of the inputs that is written last.
 */
final class KeptBatch implements OpaqueEmitter<JsonNode> {
  private static final String LIST = "inputs.json";
  private static final int FASTEST = 1;

  private final Path folder;
  private final Secrets secrets;
  private final List<Listed> inputs = new ArrayList<>();

  /** What a decoder needs to know of an input besides its bytes. */
  record Listed(String name, @Nullable Long linesLeftOut) {}

  KeptBatch(Path folder, Secrets secrets) {
    this.secrets = secrets;
    this.folder = folder;
  }

  /** Starts the copy of the next input. */
  OutputStream add(String name, OptionalLong linesLeftOut) throws IOException {
    Files.createDirectories(folder);
    OutputStream file = Files.newOutputStream(fileOf(inputs.size()));
    inputs.add(new Listed(name, linesLeftOut.isPresent() ? linesLeftOut.getAsLong() : null));
    return new ZstdOutputStream(file, FASTEST);
  }

  void seal() throws IOException {
    for (int i = 0; i < inputs.size(); i++) {
      Durable.sync(fileOf(i));
    }
    Durable.sync(Files.write(Files.createDirectories(folder).resolve(LIST), Json.bytes(inputs)));
    Durable.sync(folder);
  }

  /** Emits the batch again. The caller checks the digest to prove that the copy is complete. */
  @Override
  public JsonNode emitBatch(Attempt attempt, JsonNode metadata, Collector collector) {
    try {
      Listed[] listed = Json.read(Files.readAllBytes(folder.resolve(LIST)), Listed[].class);
      for (int i = 0; i < listed.length; i++) {
        collector.collect(new Copy(secrets.unmask(listed[i].name()), listed[i], fileOf(i)));
      }
      return metadata;
    } catch (IOException | JacksonException e) {
      throw new TxnException(ErrorCode.SOURCE_GONE, "its kept input cannot be read", null, e);
    }
  }

  private Path fileOf(int index) {
    return folder.resolve(index + ".zst");
  }

  private record Copy(String name, Listed listed, Path file) implements ByteInput {

    @Override
    public InputStream open() throws IOException {
      return new ZstdInputStream(Files.newInputStream(file));
    }

    @Override
    public OptionalLong linesLeftOut() {
      return listed.linesLeftOut() == null
          ? OptionalLong.empty()
          : OptionalLong.of(listed.linesLeftOut());
    }
  }
}
