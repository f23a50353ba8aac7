# From a file to Parquet in a bucket of yours. Set BUCKET and AWS's usual variables, and run this before pipeline.yaml.
coordinator:
  type: files
  path: readings.csv
  settle: 0s
emitter:
  type: csv
outputs:
  readings:
    type: files
    path: s3://${BUCKET}/txn-example/readings
    format: parquet
    partition_by: [day]
