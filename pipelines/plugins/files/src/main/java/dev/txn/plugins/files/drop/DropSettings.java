package dev.txn.plugins.files.drop;

import dev.txn.api.settings.ByteSize;
import dev.txn.api.settings.SettingException;
import dev.txn.plugins.files.source.FileStreamSettings;
import dev.txn.plugins.files.source.OnMissing;
import dev.txn.plugins.files.source.UnpackSettings;

/** The settings that every drop source has, whether it reads a folder or a bucket. */
public interface DropSettings extends UnpackSettings, FileStreamSettings {
  String BATCH_SIZE_DOC =
      "The most stored bytes in one transaction. A larger file gets a transaction of its own, and"
          + " is streamed.";
  String BATCH_FILES_DOC = "The most files in one transaction.";
  String AFTER_DOC =
      "What txn does with a file once it is committed, unless the file has changed since. After"
          + " `delete` or `move`, a file of the same name counts as new.";
  String ON_CHANGE_DOC =
      "What txn does when a file that it has read has changed. `report` exits with 3 and does not"
          + " read it, `append` reads it as a new file, and `replace` replays its transaction with"
          + " the new content.";
  String ON_MISSING_DOC =
      "What txn does when a file that it has read is gone or empty. `keep` keeps its rows, `report`"
          + " also exits with 3, and `remove` takes its rows out. `remove` needs `on_change:"
          + " replace`.";

  ByteSize batchSize();

  int batchFiles();

  After after();

  OnChange onChange();

  OnMissing onMissing();

  /**
   * Rejects settings that contradict each other. The constructors of the settings records call
   * this.
   */
  static void requireConsistent(
      After after, boolean hasMoveTo, OnChange onChange, OnMissing onMissing) {
    if ((after == After.MOVE) != hasMoveTo) {
      throw new SettingException(
          hasMoveTo ? "move_to" : "after",
          "\"after: move\" and \"move_to\" need each other",
          "set both, or neither");
    } else if (onChange == OnChange.REPLACE && after != After.KEEP) {
      throw new SettingException(
          "on_change",
          "\"on_change: replace\" needs \"after: keep\"",
          "once a file is deleted or moved, its name is new again");
    } else if (onMissing == OnMissing.REMOVE && onChange != OnChange.REPLACE) {
      throw new SettingException(
          "on_missing",
          "\"on_missing: remove\" needs \"on_change: replace\" and \"after: keep\"",
          "set those too: a file's rows are taken out by replaying its transaction from the files"
              + " as they now are");
    }
  }
}
