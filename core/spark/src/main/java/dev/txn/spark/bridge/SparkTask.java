package dev.txn.spark.bridge;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.SparkFiles;
import org.apache.spark.api.java.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Passes a task's message to {@code RemoteAttempt}. An executor loads txn's classes once, in a
 * class loader that is isolated from Spark's.
 */
final class SparkTask implements Function<String, String> {
  static final String ARCHIVE = "txn-distribution.zip";

  private static final long serialVersionUID = 1;
  private static @Nullable UnaryOperator<String> loaded;

  @Override
  public String call(String order) throws IOException, ReflectiveOperationException {
    UnaryOperator<String> txn = load();
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(txn.getClass().getClassLoader());
    try {
      return txn.apply(order);
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  @SuppressWarnings("unchecked") // RemoteAttempt is known to have this type.
  private static synchronized UnaryOperator<String> load()
      throws IOException, ReflectiveOperationException {
    if (loaded == null) {
      Path home = Path.of(SparkFiles.get(ARCHIVE)).toRealPath();
      List<URL> jars = new ArrayList<>();
      try (DirectoryStream<Path> all = Files.newDirectoryStream(home, "*.jar")) {
        for (Path jar : all) {
          jars.add(jar.toUri().toURL());
        }
      }
      ClassLoader own =
          new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
      loaded =
          (UnaryOperator<String>)
              own.loadClass("dev.txn.spark.RemoteAttempt")
                  .getConstructor(Path.class)
                  .newInstance(home);
    }
    return loaded;
  }
}
