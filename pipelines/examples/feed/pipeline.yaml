# Opaque mode: only the program knows where a page of the feed ends.
# Append a line to feed.jsonl and run again, and only that line is moved.
name: feed
coordinator:
  type: cursor
  initial: "0"
emitter:
  type: exec
  command: [sh, page.sh]
  columns:
    id: bigint
    at: timestamptz
    amount: decimal(10,2)
outputs:
  payments:
    type: files
    path: out
