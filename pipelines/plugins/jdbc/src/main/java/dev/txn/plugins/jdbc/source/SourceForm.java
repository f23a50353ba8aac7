package dev.txn.plugins.jdbc.source;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.Store;

/**
 * The three ways in which {@code jdbc} reads. Each has its own metadata, so a state keeps to one.
 */
public enum SourceForm {
  CURSOR_TABLE("one table or query with a \"cursor\""),
  WHOLE_TABLE("one table or query with no \"cursor\""),
  TABLES("\"tables\"");

  private static final String KEY = "form";
  private final String description;

  /**
   * The form of a state. {@link #CURSOR_TABLE} stores its {@link TableCoordinator.Shape} instead.
   */
  public record StoredForm(SourceForm form) {}

  SourceForm(String description) {
    this.description = description;
  }

  void storeIn(Store store) {
    store.put(KEY, new StoredForm(this));
  }

  /** Throws if the state has read in another way. */
  void requireIn(Store store) {
    SourceForm stored =
        store
            .get(KEY, StoredForm.class)
            .map(StoredForm::form)
            .orElseGet(
                () ->
                    store.get(TableCoordinator.SHAPE, TableCoordinator.Shape.class).isPresent()
                        ? CURSOR_TABLE
                        : this);
    if (stored != this) {
      throw new TxnException(
          ErrorCode.INCOMPATIBLE_CHANGE,
          "the state has read " + stored.description + ", and cannot go on with " + description,
          "change it back, or give this pipeline a name and a state of its own, and it starts from"
              + " the beginning");
    }
  }
}
