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
  A_REWIND_FORGETS_THE_STORE
}
