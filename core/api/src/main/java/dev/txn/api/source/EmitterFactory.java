package dev.txn.api.source;

import java.io.IOException;

/**
 * Makes an {@link Emitter}, which serves every mode.
 *
 * @param <S> its settings
 * @param <M> its metadata
 */
public interface EmitterFactory<S extends Record, M> extends SourceReaderFactory<S, M> {
  /** Makes an emitter, once for each worker. It should connect only when it is first used. */
  Emitter<M> create(S settings, EmitterContext context) throws IOException;
}
