# A whole database to Parquet and to a second database. Change shop.db with sqlite3, and run again.
name: shop
coordinator:
  type: jdbc
  url: jdbc:sqlite:shop.db
  tables: ["*", "!tmp_*"]
emitter:
  type: jdbc
streams:
  orders:                 # only new and changed rows; the other tables are read whole, with their deletes
    cursor: updated_at
  customers:
    sql: select * exclude (password_hash) from batch
outputs:
  lake:
    type: files
    path: "out/{stream}"
    format: parquet
  mirror:                 # one row for each primary key
    type: jdbc
    url: jdbc:sqlite:report.db
    table: "{stream}"
