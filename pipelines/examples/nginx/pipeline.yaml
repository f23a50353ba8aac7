# Follows a made-up nginx log through its rotations, into Parquet with a folder for each day.
# On a server, the path is /var/log/nginx/access.log*. Append a line and run again.
name: nginx
coordinator:
  type: tail
  path: logs/access.log*
emitter:
  type: lines
  pattern: combined
  origin: true
max_rejects: 1%
outputs:
  requests:
    type: files
    path: out
    format: parquet
    compression: zstd
    partition_by: [day]
    sql: select *, ts::date as day from batch
