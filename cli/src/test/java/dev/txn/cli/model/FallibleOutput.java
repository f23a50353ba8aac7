package dev.txn.cli.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Plugin;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CommitterContext;
import dev.txn.api.output.CommitterFactory;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.Mark;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.SupersedingCommitter;
import dev.txn.plugins.files.output.FilesCommitterFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * The real {@code files} output, with a place before and after each commit and each read at which
 * the model can step in.
 */
@Plugin(name = "fallible", summary = "For the model test.")
public final class FallibleOutput implements CommitterFactory<FilesCommitterFactory.Settings> {
  /**
   * What happens at those places, by the pipeline's folder. It is told whether a writer has come
   * there.
   */
  static final Map<Path, Consumer<Boolean>> HOOKS = new ConcurrentHashMap<>();

  private final FilesCommitterFactory real = new FilesCommitterFactory();

  /** Writes a jar for {@code TXN_PLUGIN_PATH}, so that no other test sees this plugin. */
  static Path register(Path folder) throws IOException {
    Path jar = folder.resolve("fallible.jar");
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
      out.putNextEntry(new ZipEntry("META-INF/services/" + CommitterFactory.class.getName()));
      out.write(FallibleOutput.class.getName().getBytes(UTF_8));
    }
    return jar;
  }

  @Override
  public Class<FilesCommitterFactory.Settings> settings() {
    return real.settings();
  }

  @Override
  public Encoding staging(FilesCommitterFactory.Settings settings) {
    return real.staging(settings);
  }

  @Override
  public Optional<String> destination(FilesCommitterFactory.Settings settings) {
    return real.destination(settings);
  }

  @Override
  public boolean isTemplate(FilesCommitterFactory.Settings settings) {
    return real.isTemplate(settings);
  }

  @Override
  public FilesCommitterFactory.Settings forStream(
      FilesCommitterFactory.Settings template, String stream, List<String> key) {
    return real.forStream(template, stream, key);
  }

  @Override
  public boolean canRemoveRows(FilesCommitterFactory.Settings settings) {
    return true;
  }

  @Override
  public Committer create(FilesCommitterFactory.Settings settings, CommitterContext context) {
    return new Hooked(
        (SupersedingCommitter) real.create(settings, context), HOOKS.get(context.pipelineFolder()));
  }

  private record Hooked(SupersedingCommitter real, Consumer<Boolean> hook)
      implements SupersedingCommitter {
    @Override
    public void commit(Delivery delivery) throws IOException {
      hook.accept(true);
      real.commit(delivery);
      hook.accept(true);
    }

    @Override
    public void replace(Delivery delivery) throws IOException {
      hook.accept(true);
      real.replace(delivery);
      hook.accept(true);
    }

    @Override
    public Optional<Mark> recoverMark() throws IOException {
      return real.recoverMark();
    }

    @Override
    public Optional<Mark> peekMark() throws IOException {
      hook.accept(false);
      return real.peekMark();
    }

    @Override
    public void dropUndoBefore(long txid) throws IOException {
      real.dropUndoBefore(txid);
    }

    @Override
    public boolean hasLocalMark() {
      return real.hasLocalMark();
    }

    @Override
    public List<RowFile> readBack(long txid, Path scratchFolder) throws IOException {
      hook.accept(false);
      List<RowFile> files = real.readBack(txid, scratchFolder);
      hook.accept(false);
      return files;
    }

    @Override
    public Set<Long> heldTxids() throws IOException {
      hook.accept(false);
      return real.heldTxids();
    }
  }
}
