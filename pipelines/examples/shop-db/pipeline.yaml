# From one table to another. The first run also creates report.db; a later one takes what has changed.
name: shop
coordinator:
  type: jdbc
  url: jdbc:sqlite:shop.db
  table: orders
  cursor: updated_at
  key: [id]
emitter:
  type: jdbc
outputs:
  orders:                 # the newest version of each order
    type: jdbc
    url: jdbc:sqlite:report.db
    table: orders
    key: [id]
  changes:                # how many changes each day has had
    type: jdbc
    url: jdbc:sqlite:report.db
    table: changes_by_day
    sql: select updated_at::date as day, count(*) as changes from batch group by day
    key: [day]
    merge: {changes: sum}
