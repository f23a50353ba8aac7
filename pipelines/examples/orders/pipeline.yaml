name: orders
coordinator: {type: files, path: "in/*.csv", batch_files: 1}
emitter:
  type: csv
  columns: {id: bigint, customer: varchar, status: varchar, cents: bigint}
outputs:
  archive: {type: files, path: out, format: parquet}
  revenue:
    type: state
    sql: select customer, sum(cents) as cents from batch group by customer
    key: [customer]
    merge: {cents: sum}
