# A vendor's monthly CSV, whose headers, order, delimiter, encoding and dates keep changing.
name: orders
coordinator:
  type: files
  path: drops/*.csv
  batch_files: 1
  on_change: report
emitter:
  type: csv
  encoding: auto
  extra_columns: add
  origin: true
  columns:
    order_id: {type: bigint, from: [order_id, order no]}
    ordered_on:
      type: date
      from: [order_date, date]
      format: ["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y"]
    customer: varchar
    amount: {type: "decimal(12,2)", from: [amount, total]}
    currency: {type: varchar, optional: true}
outputs:
  orders:
    type: files
    path: out
    sql: select * replace (coalesce(currency, 'EUR') as currency) from batch
