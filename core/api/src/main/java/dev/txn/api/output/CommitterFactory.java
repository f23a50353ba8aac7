package dev.txn.api.output;

import dev.txn.api.PluginFactory;
import java.io.IOException;
import java.util.Optional;

/**
 * Makes the {@link Committer} that an output's {@code type} names.
 *
 * @param <S> its settings
 */
public interface CommitterFactory<S extends Record> extends PluginFactory<S> {
  /** The encoding that the committer wants its rows in. Workers write it, in parallel. */
  Encoding staging(S settings);

  /** How the staged rows are compressed, partitioned and keyed. */
  default FileLayout layout(S settings) {
    return FileLayout.PLAIN;
  }

  /**
   * Says where the rows go, for users to read and without secrets. The engine stores it to notice
   * an output that was pointed elsewhere. It is empty if the destination stores nothing, as with
   * standard output.
   */
  Optional<String> destination(S settings);

  /**
   * Whether two outputs of a pipeline are forbidden to share a destination, as they must be if it
   * holds a mark.
   */
  default boolean isExclusive() {
    return true;
  }

  /** Makes the committer, once for each command. It changes nothing until it commits. */
  Committer create(S settings, CommitterContext context) throws IOException;
}
