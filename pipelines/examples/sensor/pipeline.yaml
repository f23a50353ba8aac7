# Non-transactional mode: a reading that fails is not worth a retry. It is skipped, with a warning.
name: sensor
mode: non-transactional
coordinator:
  type: sequence
  end: 4
emitter:
  type: exec
  command: [sh, read.sh]
  format: csv
  columns:
    celsius: decimal(4,1)
outputs:
  readings:
    type: files
    path: out
    sql: select txn_from() as reading, txn_time() as at, celsius from batch
