package dev.txn.api;

/**
 * The stable name of each failure that a user can act on. Scripts read it as {@code code} under
 * {@code --json}, and the manual page txn-errors(7) is generated from this list.
 *
 * <p>A code keeps its name and meaning for good. Later releases add codes, so a switch over them
 * needs a default.
 */
public enum ErrorCode {
  // The command and the pipeline file
  WRONG_USAGE(
      Fault.WRONG_USAGE,
      "The command line has an unknown flag, a wrong value, or flags that exclude each other.",
      "Correct it; `txn help COMMAND` lists the flags."),
  INVALID_PIPELINE(
      Fault.WRONG_USAGE,
      "The pipeline file has errors, or settings that do not work together.",
      "Correct the lines that the message names, and run `txn check`."),
  PIPELINE_NOT_FOUND(
      Fault.WRONG_USAGE,
      "txn found no pipeline file, or several.",
      "Name the pipeline file on the command line."),
  INCOMPATIBLE_CHANGE(
      Fault.WRONG_USAGE,
      "The pipeline file has changed in a way that the state cannot follow, such as another name,"
          + " source or destination.",
      "Change it back, or do what the hint says."),
  PLUGIN_NOT_LOADED(
      Fault.WRONG_USAGE,
      "A jar in `TXN_PLUGIN_PATH` cannot be loaded.",
      "Put the plugin's libraries beside it, or build it for this version."),
  NO_SAMPLE(
      Fault.WRONG_USAGE,
      "`txn init` found no input that it can read.",
      "Name a folder, a file or a glob that has records."),
  INVALID_QUERY(
      Fault.WRONG_USAGE,
      "The SQL given to `txn query` or `txn trace` is wrong.",
      "Correct it; the hint lists the tables or columns."),
  UNCONFIRMED(
      Fault.UNCONFIRMED,
      "The command would drop or replace data, and nobody confirmed that.",
      "Read what it would do, and add `--yes`."),

  // The source
  SOURCE_NOT_FOUND(
      Fault.PERMANENT,
      "The table, column, topic or stream that the pipeline names does not exist.",
      "Create it, or correct its name."),
  SOURCE_BUSY(
      Fault.PASSING,
      "An input kept changing while txn read it.",
      "Run again when its writer has finished."),
  SOURCE_CHANGED(
      Fault.SOURCE_CHANGED,
      "The source no longer gives the input that a transaction read.",
      "Put the input back as it was, or replay with `--accept-changed`."),
  SOURCE_GONE(
      Fault.SOURCE_CHANGED,
      "The input of a transaction has been deleted, and txn has no copy.",
      "Put it back. An unfinished transaction can be given up with `txn skip`."),
  SOURCE_GAP(
      Fault.PERMANENT,
      "The source deleted records before txn had read them.",
      "Accept the loss with `on_lost: resume`."),
  BAD_CURSOR(
      Fault.PERMANENT,
      "The cursor cannot tell new records from old ones, so some would be lost or repeated.",
      "Correct the cursor's settings or the source's values, as the hint says."),

  // The data
  BAD_RECORD(
      Fault.PERMANENT,
      "A record is malformed, or a value does not fit its column.",
      "Correct the input or the columns, or put such records aside with `--max-rejects`."),
  TOO_MANY_REJECTS(
      Fault.PERMANENT,
      "A transaction has more bad records than `max_rejects` allows.",
      "Correct the input or the columns, or raise the limit once with `--max-rejects`."),
  DAMAGED_INPUT(
      Fault.SOURCE_CHANGED,
      "A file is cut short or corrupt, cannot be unpacked, or is no workbook that txn can open.",
      "Put the whole file in its place, or change the setting that the hint names."),
  MALFORMED_INPUT(
      Fault.PERMANENT,
      "An input as a whole is not in the format that the emitter reads.",
      "Correct the input, or the emitter's settings."),
  AMBIGUOUS_INPUT(
      Fault.PERMANENT,
      "A file can be read in two ways, and txn does not guess.",
      "Set the setting that the hint names."),
  COLUMN_MISMATCH(
      Fault.PERMANENT,
      "The input lacks a column, has one twice, or has one that the pipeline refuses.",
      "Correct the input or `columns`."),
  COLUMNS_NOT_GUESSED(
      Fault.PERMANENT, "txn cannot guess the columns from the input.", "Declare `columns`."),
  INEXACT_VALUE(
      Fault.PERMANENT,
      "A value cannot be held exactly in its type.",
      "Declare a wider type, or cast the value in `sql`."),
  BAD_LOOKUP(
      Fault.PERMANENT,
      "The file of a lookup is missing or empty, or has a bad record.",
      "Correct the file, or the lookup's settings."),
  SQL_FAILED(
      Fault.PERMANENT,
      "A query of the pipeline failed on this input.",
      "Correct the query or the input; `txn preview` tries it."),
  CHECK_FAILED(
      Fault.PERMANENT,
      "One of the pipeline's `checks` returned rows.",
      "Correct the input or the check."),
  LIMIT_EXCEEDED(
      Fault.PERMANENT,
      "An input or a result is larger than a limit of txn.",
      "Make it smaller, as the hint says."),

  // The outputs
  ROW_REFUSED(
      Fault.PERMANENT,
      "An output refused a row, and the pipeline allows no more rejects.",
      "Correct the row or the table, or put the row aside with `--max-rejects`."),
  TABLE_MISMATCH(
      Fault.PERMANENT,
      "The table of an output cannot take the rows as they are.",
      "Alter the table, or change `sql`."),
  MERGE_FAILED(
      Fault.PERMANENT,
      "New rows cannot be merged with those that a keyed output holds.",
      "Give the keys and values their earlier types and spelling, or replay from the first"
          + " transaction."),
  FILE_IN_THE_WAY(
      Fault.PERMANENT,
      "A file or object has the name that txn needs, and txn never overwrites one.",
      "Move it away."),
  COMMITTED_ROWS_LOST(
      Fault.PERMANENT,
      "Staged rows were removed before txn could publish them.",
      "Do what the hint says, and then replay the transaction."),
  COMMIT_OUTCOME_UNKNOWN(
      Fault.OUTCOME_UNKNOWN,
      "The answer to a commit was lost.",
      "Run again: the output's mark tells whether the commit took place."),
  MARK_MISMATCH(
      Fault.STATE_MISMATCH,
      "An output shows another mark than the state expects, so one of them was restored, emptied or"
          + " written by another.",
      "Restore the one that is behind, or accept the output as it is with `txn adopt`."),
  MARK_DAMAGED(
      Fault.STATE_MISMATCH,
      "The mark in an output cannot be read.",
      "Restore it, or delete it and run `txn adopt`."),
  POSITION_LOST(
      Fault.STATE_MISMATCH,
      "The source cannot go on from where the state is, as when a replication slot was dropped or"
          + " the server restored.",
      "Run `txn resync`, which starts anew with all rows."),
  UPSTREAM_OUT_OF_STEP(
      Fault.STATE_MISMATCH,
      "The pipeline that this one reads is in the middle of a repair, was restored, or had a repair"
          + " that this one cannot follow.",
      "Let it finish, or take back here what it no longer has."),

  // Servers and programs
  SERVER_UNAVAILABLE(
      Fault.PASSING,
      "A server cannot be reached, or reports a passing error.",
      "Check its address and that it is up, and run again."),
  RATE_LIMITED(
      Fault.PERMANENT,
      "A server asks txn to wait for longer than it may.",
      "Run again later, or raise `timeout`."),
  ACCESS_DENIED(
      Fault.PERMANENT,
      "A server refused the credentials, or the user lacks a right.",
      "Correct the credentials, or grant the right."),
  SERVER_REFUSED(
      Fault.PERMANENT,
      "A server refused a request for another reason.",
      "Read the server's words in the message."),
  INVALID_CONNECTION(
      Fault.PERMANENT,
      "txn cannot connect with these settings: a driver, proxy, certificate or property is wrong.",
      "Correct the setting that the message names."),
  INCOMPLETE_RESPONSE(
      Fault.PASSING,
      "An HTTP answer was cut short, was not JSON, or was not ready.",
      "Run again. If that does not help, check `url`."),
  UNEXPECTED_RESPONSE(
      Fault.PERMANENT,
      "An HTTP answer does not have the form that the settings describe.",
      "Hold `records` and `next_page` against the server's documentation."),
  PROGRAM_NOT_STARTED(
      Fault.PERMANENT,
      "A program, or a file that it needs, cannot be found or executed.",
      "Correct `command`, or the file's permissions."),
  PROGRAM_FAILED(
      Fault.PASSING,
      "A program that txn ran has failed.",
      "Read the end of its standard error in the message."),
  SPARK_NOT_USABLE(
      Fault.WRONG_USAGE,
      "Spark is not installed, or this pipeline cannot run on it.",
      "Do what the hint says, or run without `--spark`."),
  SPARK_UNAVAILABLE(
      Fault.PERMANENT,
      "The Spark cluster cannot be reached, or runs no task.",
      "Check the cluster with another job, and run again."),
  SPARK_TASK_FAILED(
      Fault.PASSING, "Spark lost a task or its files.", "Run again; Spark's logs have the cause."),

  // Repairs
  WRONG_TRANSACTION(
      Fault.WRONG_USAGE,
      "The transaction does not exist, or the command does not apply to one in its status.",
      "Choose another; `txn inspect --all` lists them."),
  NEVER_READ(
      Fault.SOURCE_CHANGED,
      "The transaction was skipped before its input was read, so a replay cannot prove that the"
          + " input is the same.",
      "Take the source as it now is with `--accept-changed`, where the hint offers that."),
  LOOKUP_CHANGED(
      Fault.UNCONFIRMED,
      "A lookup has changed since the transaction joined it, and its old content is no longer"
          + " kept.",
      "Put it back as it was, or accept today's as the hint says."),
  LATER_TRANSACTIONS_NEEDED(
      Fault.WRONG_USAGE,
      "Later transactions depend on the one that is to be replayed.",
      "Add `--redo-later`."),
  CANNOT_REPLACE(
      Fault.SOURCE_CHANGED,
      "The replay gives other rows than an output holds, and that output cannot replace rows.",
      "Replay the other outputs with `--output`."),
  CANNOT_UNDO(
      Fault.WRONG_USAGE,
      "The transaction is older than `keep.undo`, or an output cannot take rows back.",
      "Choose a later transaction; the hint says how far back txn can go."),
  UNDO_FAILED(
      Fault.PERMANENT,
      "What is needed to undo a transaction is damaged, or another pipeline has written since.",
      "Replay from the output's first transaction, or leave the output as it is."),

  // The state and the machine
  NO_STATE(
      Fault.WRONG_USAGE,
      "The pipeline has no state: it has not run yet, or the state is lost.",
      "Start with `txn run`, or bring a backup back with `txn restore`."),
  STATE_DAMAGED(
      Fault.STATE_MISMATCH,
      "Files of the state are missing or corrupt.",
      "Bring a backup back with `txn restore`."),
  STATE_TOO_NEW(
      Fault.STATE_MISMATCH,
      "A newer txn has written the state, or the mark in an output.",
      "Use that version, or a later one."),
  WRONG_BACKUP(
      Fault.WRONG_USAGE,
      "The folder holds no backup of this pipeline.",
      "Name a folder that `txn backup` has written for it."),
  LOCKED(
      Fault.LOCKED,
      "Another txn is writing to the state.",
      "Run again when it has ended, or add `--wait 10m`."),
  FILE_NOT_FOUND(
      Fault.PERMANENT, "A file or folder does not exist.", "Create it, or correct its path."),
  PERMISSION_DENIED(
      Fault.PERMANENT,
      "The user may not read or write a file or folder.",
      "Change its permissions, or the path."),
  IO_ERROR(
      Fault.PERMANENT,
      "Reading or writing failed, for example on a full disk.",
      "Remove the cause that the message names, and run again."),
  TIMEOUT(
      Fault.PASSING,
      "An attempt took longer than `timeout`.",
      "Raise `timeout`, or make the batches smaller."),
  OUT_OF_MEMORY(
      Fault.PERMANENT,
      "Java ran out of memory.",
      "Lower `max_pending` or `max_record`, or set `TXN_JAVA_OPTS=-Xmx4g`."),
  STOPPED(
      Fault.PERMANENT,
      "A signal stopped the command before it was done.",
      "Run the same command again."),
  TEMPORARY_FAILURE(
      Fault.PASSING,
      "Something failed that may work later, and no other code describes it.",
      "Run again."),
  PLUGIN_FAILED(
      Fault.PERMANENT,
      "A plugin of another maker has failed, and gave no code.",
      "Read its message."),
  INTERNAL_ERROR(
      Fault.PERMANENT, "txn or a plugin has a bug.", "Report it, with the output of `--debug`.");

  private final Fault fault;
  private final String cause;
  private final String wayOut;

  ErrorCode(Fault fault, String cause, String wayOut) {
    this.fault = fault;
    this.cause = cause;
    this.wayOut = wayOut;
  }

  /** How the engine treats this failure where it arises. */
  public Fault fault() {
    return fault;
  }

  /** What has happened, as a sentence in Markdown. */
  public String cause() {
    return cause;
  }

  /** What the user can do, as a sentence in Markdown. */
  public String wayOut() {
    return wayOut;
  }

  /** The code of a failure of which only the kind is known. */
  static ErrorCode of(Fault fault) {
    return switch (fault) {
      case PASSING -> TEMPORARY_FAILURE;
      case PERMANENT -> PLUGIN_FAILED;
      case OUTCOME_UNKNOWN -> COMMIT_OUTCOME_UNKNOWN;
      case SOURCE_CHANGED -> SOURCE_CHANGED;
      case WRONG_USAGE -> INVALID_PIPELINE;
      case STATE_MISMATCH -> MARK_MISMATCH;
      case LOCKED -> LOCKED;
      case UNCONFIRMED -> UNCONFIRMED;
    };
  }
}
