# From the objects that publish.yaml has written. Each run takes those that are new.
name: coldest
coordinator:
  type: files
  path: s3://${BUCKET}/txn-example/readings/**/*.parquet
emitter:
  type: parquet
outputs:
  coldest:
    type: stdout
    sql: select day, min(celsius) as celsius from batch group by day order by day
