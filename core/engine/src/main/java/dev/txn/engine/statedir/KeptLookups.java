package dev.txn.engine.statedir;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdInputStream;
import dev.txn.api.io.Durable;
import dev.txn.engine.log.LogReader;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Keeps compressed copies of the lookup files that transactions have joined. Each distinct content
 * is stored once, under its digest.
 */
public record KeptLookups(Path root) {
  /** Keeps the content, durably, unless it is kept already. */
  public void add(String digest, byte[] content) throws IOException {
    if (find(digest).filter(kept -> Arrays.equals(kept, content)).isEmpty()) {
      Durable.createFolders(root);
      Path unfinished =
          Files.write(root.resolve(UUID.randomUUID().toString()), Zstd.compress(content));
      Durable.sync(unfinished);
      Files.move(unfinished, fileOf(digest), StandardCopyOption.ATOMIC_MOVE);
    }
    Durable.sync(root);
  }

  public boolean has(String digest) {
    return Files.exists(fileOf(digest));
  }

  public Path fileOf(String digest) {
    return root.resolve(digest.replace(':', '-'));
  }

  /**
   * Returns the content kept under a digest, if it can be read. The caller must verify the content
   * against the digest.
   */
  public Optional<byte[]> find(String digest) {
    try (InputStream in = new ZstdInputStream(Files.newInputStream(fileOf(digest)))) {
      return Optional.of(in.readAllBytes());
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /**
   * Lists the files that no transaction from {@code txid} on has joined. No attempt may be running.
   */
  public List<Path> unusedFrom(long txid, LogReader log) throws IOException {
    return Folders.list(root).stream()
        .filter(
            file ->
                log.lastUseOfLookup(String.valueOf(file.getFileName()).replaceFirst("-", ":"))
                    < txid)
        .toList();
  }
}
