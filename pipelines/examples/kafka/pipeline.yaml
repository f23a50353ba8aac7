# From the topic that publish.yaml has filled. Each run takes what has been committed since the last.
name: large-orders
coordinator:
  type: kafka
  brokers: ${KAFKA_BROKERS:-localhost:9092}
  topics: [txn-example-orders]
emitter:
  type: kafka
  include: [key]
  columns:
    id: bigint
    total: decimal(9,2)
outputs:
  large:
    type: stdout
    sql: select id, _key as customer, total from batch where total > 100 order by id
