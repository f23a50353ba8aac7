package dev.txn.plugins.files.drop;

import org.jspecify.annotations.Nullable;

/**
 * What the state stores about a file that is planned or read. Each storage has its own record for
 * it, since each has its own version: the attributes that show, without a read, that a file has not
 * changed.
 *
 * @param <F> a file in a listing
 * @param <E> the record itself
 */
public interface SeenEntry<F, E extends SeenEntry<F, E>> {
  long txid();

  /** Why the transaction left the file out as damaged; null if it did not. */
  @Nullable String defect();

  /** The name under which the transaction read the file that is now called {@code name}. */
  String nameWhenRead(String name);

  boolean hasVersionOf(F file);

  E withVersionOf(F file);

  /** This entry with a version that no file has, so that the next scan compares the content. */
  E withoutVersion();

  E withDefect(String defect);

  /** The entry of the last file that was read whole under this name; null if there is none. */
  @Nullable E lastRead();
}
