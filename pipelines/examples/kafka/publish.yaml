# From a file to a topic. It needs a broker: set KAFKA_BROKERS, and run this before pipeline.yaml.
coordinator:
  type: files
  path: orders.jsonl
  settle: 0s
emitter:
  type: jsonl
outputs:
  orders:
    type: kafka
    brokers: ${KAFKA_BROKERS:-localhost:9092}
    topic: txn-example-orders
    key: customer
