package dev.txn.api.io;

import dev.txn.api.PluginContext;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A flat folder that several machines can reach. Each name is written once. Any thread may call it.
 */
public interface SharedFolder extends AutoCloseable {
  /** Opens the shared folders of one {@link Plugin#scheme}. Its name is {@link #NAME}. */
  interface Factory {
    String NAME = "shared-folder";

    /** Touches nothing yet. The last two are the user's settings for a store of objects. */
    SharedFolder open(
        String address, PluginContext context, @Nullable String endpoint, @Nullable String region);
  }

  /** Makes it ready for other machines to write to. */
  default void create() throws IOException {}

  void put(Path file, String name) throws IOException;

  /** Copies to a file that does not exist yet. */
  void get(String name, Path file) throws IOException;

  void delete(String name) throws IOException;

  /** Deletes all that is in it. */
  void clear() throws IOException;

  @Override
  default void close() {}
}
