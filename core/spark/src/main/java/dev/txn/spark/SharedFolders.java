package dev.txn.spark;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.SharedFolder;
import dev.txn.api.settings.Schemes;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.RemoteConfig;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Opens the shared folder through which the command and the executors exchange files. */
final class SharedFolders {
  private SharedFolders() {}

  static SharedFolder open(String address, Pipeline pipeline, CommandContext context) {
    String scheme = Schemes.of(address);
    if (scheme.isEmpty()) {
      return new Mounted(Path.of(address));
    }
    RemoteConfig.Spark settings =
        requireNonNullElse(pipeline.remoteConfig().spark(), RemoteConfig.Spark.DEFAULT);
    return context
        .plugins()
        .named(SharedFolder.Factory.class, SharedFolder.Factory.NAME, scheme)
        .stream()
        .findFirst()
        .orElseThrow(
            () ->
                new TxnException(
                    ErrorCode.INVALID_PIPELINE,
                    "spark.staging cannot be in " + scheme + "://",
                    "give a folder that every machine has mounted, or an s3:// prefix"))
        .open(address, context.pluginContextFor(pipeline), settings.endpoint(), settings.region());
  }

  /**
   * A shared folder on a mounted file system. Executors may run as another user, so anyone may add
   * and read files. But the folder cannot be listed, and the file names cannot be guessed.
   */
  private record Mounted(Path folder) implements SharedFolder {
    @Override
    public void create() throws IOException {
      if (!Files.isDirectory(folder)) {
        Files.setPosixFilePermissions(
            Files.createDirectories(folder), PosixFilePermissions.fromString("rwx-wx-wx"));
      }
    }

    @Override
    public void put(Path file, String name) throws IOException {
      Files.setPosixFilePermissions(
          Files.copy(file, folder.resolve(name)), PosixFilePermissions.fromString("rw-r--r--"));
    }

    @Override
    public void get(String name, Path file) throws IOException {
      Files.copy(folder.resolve(name), file);
    }

    @Override
    public void delete(String name) throws IOException {
      Files.deleteIfExists(folder.resolve(name));
    }

    @Override
    public void clear() throws IOException {
      Folders.delete(folder);
    }
  }
}
