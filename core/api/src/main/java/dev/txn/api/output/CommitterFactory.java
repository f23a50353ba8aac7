package dev.txn.api.output;

import dev.txn.api.PluginFactory;
import java.io.IOException;
import java.util.List;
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

  /**
   * Whether the settings have {@code {stream}} in their place, and so stand for one output per
   * stream.
   */
  default boolean isTemplate(S settings) {
    return false;
  }

  /**
   * Returns a template's settings for one stream. The name is data: it must not lead out of the
   * template's place, or become SQL or shell code.
   *
   * @param key the stream's key, which a keyed output takes unless the template sets its own; empty
   *     if the stream has none
   * @throws TxnException if the destination cannot have this name
   */
  default S forStream(S template, String stream, List<String> key) {
    return template;
  }

  /**
   * Returns a text that is the same for two settings if the destination may take them for one
   * place, as when it ignores case.
   */
  default Optional<String> destinationId(S settings) {
    return destination(settings);
  }

  /**
   * Makes the group that a template's committers belong to. Without one, each is made by {@link
   * #create}, and commits alone.
   */
  default Optional<CommitGroup<S>> createGroup(S template, CommitterContext context)
      throws IOException {
    return Optional.empty();
  }

  /**
   * Whether the committer carries out every {@link Effect}. It is then a {@link KeyedCommitter} or
   * a {@link SupersedingCommitter}.
   */
  default boolean canRemoveRows(S settings) {
    return false;
  }
}
