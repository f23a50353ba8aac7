package dev.txn.plugins.iceberg.catalog;

import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Downloads;
import dev.txn.api.io.Durable;
import dev.txn.api.io.SharedFolder;
import dev.txn.api.output.Workspace;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes files by their locations, on a local disk or in S3. A file is durable once it is
 * written.
 */
public final class LakeStorage implements Closeable {
  /** Iceberg's properties for S3, and the variables that mean the same. */
  private static final Map<String, String> VARIABLES =
      Map.of(
          "s3.endpoint", "AWS_ENDPOINT_URL_S3",
          "s3.region", "AWS_REGION",
          "client.region", "AWS_REGION",
          "s3.access-key-id", "AWS_ACCESS_KEY_ID",
          "s3.secret-access-key", "AWS_SECRET_ACCESS_KEY",
          "s3.session-token", "AWS_SESSION_TOKEN");

  private static final Pattern REMOTE = Pattern.compile("(?s)(?!file:)(\\w+)://([^/]+)/(.*)");

  private final Workspace workspace;
  private final Downloads downloads;
  private final Map<String, String> environment = new HashMap<>();
  private final Map<String, SharedFolder> buckets = new ConcurrentHashMap<>();
  private final Set<Path> durableFolders = ConcurrentHashMap.newKeySet();

  private record Remote(SharedFolder bucket, String key) {}

  LakeStorage(Map<String, String> properties, Workspace workspace, Downloads downloads) {
    this.workspace = workspace;
    this.downloads = downloads;
    VARIABLES.forEach(
        (property, variable) ->
            Optional.ofNullable(properties.get(property))
                .ifPresent(value -> environment.put(variable, value)));
    if (environment.containsKey("AWS_ACCESS_KEY_ID")) {
      environment.putIfAbsent("AWS_SESSION_TOKEN", "");
    }
  }

  /**
   * The path of a location on this machine. Iceberg's locations look like URLs, but nothing in them
   * is escaped.
   */
  static Path pathOf(String location) {
    return Path.of(location.replaceFirst("^file:(//)?", ""));
  }

  /** Returns the file, or a local copy that lasts until the committer's call ends. */
  public Path fetch(String location) throws IOException {
    Remote remote = remoteOf(location);
    return remote == null
        ? pathOf(location).toRealPath()
        : downloads.get(location, copy -> remote.bucket().get(remote.key(), copy));
  }

  /** Stores a temporary file, which may be gone afterwards. */
  public void put(Path file, String location) throws IOException {
    Remote remote = remoteOf(location);
    if (remote == null) {
      sync(Files.copy(file, prepare(location)));
    } else {
      remote.bucket().put(file, remote.key());
      downloads.get(location, copy -> Files.move(file, copy));
    }
  }

  /** Opens a file to write, which is stored when the stream is closed. */
  public OutputStream create(String location) throws IOException {
    boolean isLocal = remoteOf(location) == null;
    Path file = isLocal ? prepare(location) : downloads.newPath();
    return new BufferedOutputStream(Files.newOutputStream(file)) {
      private boolean isClosed;

      @Override
      public void close() throws IOException {
        super.close();
        if (!isClosed) {
          if (isLocal) {
            sync(file);
          } else {
            put(file, location);
          }
        }
        isClosed = true;
      }
    };
  }

  public void delete(String location) throws IOException {
    Remote remote = remoteOf(location);
    if (remote == null) {
      Files.deleteIfExists(pathOf(location));
    } else {
      remote.bucket().delete(remote.key());
    }
  }

  /** Makes the deletions below a folder durable, also those of a process that was killed. */
  public void syncDeletions(String folder) throws IOException {
    if (remoteOf(folder) == null) {
      try (Stream<Path> all = Files.walk(pathOf(folder).toRealPath())) {
        for (Path each : all.filter(Files::isDirectory).toList()) {
          Durable.sync(each);
        }
      }
    }
  }

  /** The names of the files in a folder, whose location ends with a slash. */
  public List<String> list(String folder) throws IOException {
    Remote remote = remoteOf(folder);
    if (remote != null) {
      return remote.bucket().list(remote.key()).stream()
          .map(key -> key.substring(remote.key().length()))
          .toList();
    }
    try (Stream<Path> files = Files.list(pathOf(folder))) {
      return files.map(file -> String.valueOf(file.getFileName())).toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  @Override
  public void close() {
    buckets.values().forEach(SharedFolder::close);
    buckets.clear();
  }

  private @Nullable Remote remoteOf(String location) {
    Matcher parts = REMOTE.matcher(location);
    if (!parts.matches()) {
      return null;
    }
    String bucket = parts.group(1).replaceFirst("^s3[an]$", "s3") + "://" + parts.group(2);
    return new Remote(
        buckets.computeIfAbsent(bucket, address -> workspace.openStore(address, environment)),
        parts.group(3));
  }

  private Path prepare(String location) throws IOException {
    Path file = pathOf(location);
    Path folder = requireNonNull(file.getParent());
    if (!durableFolders.contains(folder) || !Files.isDirectory(folder)) {
      Durable.createFolders(folder);
      durableFolders.add(folder);
    }
    return file;
  }

  private static void sync(Path file) throws IOException {
    Durable.sync(file);
    Durable.sync(requireNonNull(file.getParent()));
  }
}
