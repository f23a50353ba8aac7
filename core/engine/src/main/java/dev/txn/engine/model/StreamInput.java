package dev.txn.engine.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Summarizes what an emitter read for one stream of a transaction.
 *
 * @param name empty for the stream of a pipeline that has no named ones
 * @param isResync whether these are all the stream's rows, read besides its new ones
 * @param key the key that the source gave
 * @param columns the key under which the log stores the stream's columns
 * @param parts how many of the batch's parts are this stream's. They follow those of the streams
 *     before it
 * @param endsLine whether the last byte of the input is a line end
 * @param repeats the transaction whose complete batch this one equals
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record StreamInput(
    String name,
    boolean isResync,
    Use use,
    boolean isChanges,
    List<String> key,
    String columns,
    String digest,
    int parts,
    long records,
    long rejected,
    boolean endsLine,
    @Nullable Long repeats) {
  /** How the outputs take a stream's rows. */
  public enum Use {
    /** As rows that add to the earlier ones. */
    PART,
    /** As a complete batch. */
    ALL,
    /** As a complete batch, by the outputs that {@code txn resync} writes. */
    RESYNC,
    /**
     * Not at all: the batch repeats the last complete one, or is an export without a good record.
     */
    NONE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Whether these are all the rows that the stream had. */
  public boolean isWhole() {
    return use == Use.ALL || use == Use.RESYNC || repeats != null;
  }
}
