# Basic mode: each file of a made-up access log becomes Parquet, and a summary by status.
# One line is cut short. It is kept as a reject: txn inspect --txid 2
name: access
coordinator:
  type: files
  path: logs/*.log
  batch_files: 1
emitter:
  type: lines
  pattern: combined
on_bad_record: reject
checks:
  known_status: from batch where status not between 100 and 599
outputs:
  requests:
    type: files
    path: out/requests
    format: parquet
  statuses:
    type: files
    path: out/statuses
    format: csv
    sql: select status, count(*) as requests, sum(bytes) as bytes from batch group by all order by all
