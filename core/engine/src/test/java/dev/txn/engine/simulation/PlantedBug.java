package dev.txn.engine.simulation;

/**
 * Faults of the engine itself, planted where it meets its storage, to prove that the simulation can
 * fail.
 */
enum PlantedBug {
  NONE,
  RECOVERY_PROCESSES_A_PREPARED_TRANSACTION_AGAIN,
  PREPARE_IS_NOT_SYNCED,
  AN_INTENT_IS_NOT_SYNCED,
  A_REWIND_FORGETS_THE_STORE,
  A_GROUP_COMMITS_ONE_BY_ONE,
  A_COMPLETE_BATCH_IS_STORED_AS_A_PART,
  A_DELETE_IS_STORED_AS_A_MERGE,
  A_NEW_STREAM_IS_NOT_STORED
}
