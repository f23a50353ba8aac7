package dev.txn.engine.plugin;

import dev.txn.api.Fault;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.engine.support.Folders;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The plugins on the class path and in extra jars. A factory is made only when it is named. */
public final class Plugins {
  /** A driver that was loaded twice would lock itself out of its own files. */
  private static final Map<String, ClassLoader> LOADERS = new ConcurrentHashMap<>();

  private final ClassLoader loader;

  private Plugins(ClassLoader loader) {
    this.loader = loader;
  }

  /** The plugins on the class path, and in the jars and folders of jars that {@code path} lists. */
  public static Plugins find(Path workingFolder, String path) {
    List<URL> jars = new ArrayList<>();
    try {
      for (String entry : path.split(File.pathSeparator, -1)) {
        if (!entry.isEmpty()) {
          for (Path jar : jarsAt(workingFolder.resolve(entry))) {
            jars.add(jar.toUri().toURL());
          }
        }
      }
    } catch (IOException e) {
      throw TxnException.of(Fault.WRONG_USAGE, "cannot read TXN_PLUGIN_PATH", e);
    }
    ClassLoader own = Plugins.class.getClassLoader();
    return new Plugins(
        jars.isEmpty()
            ? own
            : LOADERS.computeIfAbsent(
                jars.toString(), key -> new URLClassLoader(jars.toArray(URL[]::new), own)));
  }

  public ClassLoader loader() {
    return loader;
  }

  /** The factories of one kind that have this name. */
  public <F> List<F> named(Class<F> kind, String name) {
    return providers(
        kind,
        all ->
            all.filter(provider -> nameOf(provider).equals(name))
                .map(ServiceLoader.Provider::get)
                .toList());
  }

  /** The names of all the plugins of one kind. */
  public <F> List<String> names(Class<F> kind) {
    return providers(kind, all -> all.map(Plugins::nameOf).distinct().sorted().toList());
  }

  private <F, T> T providers(Class<F> kind, Function<Stream<ServiceLoader.Provider<F>>, T> use) {
    try {
      return use.apply(ServiceLoader.load(kind, loader).stream());
    } catch (ServiceConfigurationError | LinkageError e) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "a plugin cannot be loaded: " + e.getMessage(),
          "check the jars in TXN_PLUGIN_PATH; each needs its own libraries beside it",
          e);
    }
  }

  private static String nameOf(ServiceLoader.Provider<?> provider) {
    Plugin plugin = provider.type().getAnnotation(Plugin.class);
    if (plugin == null) {
      throw new ServiceConfigurationError(provider.type().getName() + " lacks @Plugin");
    }
    return plugin.name();
  }

  private static List<Path> jarsAt(Path entry) throws IOException {
    return Files.isDirectory(entry)
        ? Folders.list(entry).stream().filter(file -> file.toString().endsWith(".jar")).toList()
        : List.of(entry.toRealPath());
  }
}
