#!/bin/sh
# A Singer tap with three tickets. It is called with --state FILE once it has given a STATE.
set -eu
last=0
[ $# = 0 ] || last=$(tr -dc 0-9 <"$2")
echo '{"type": "SCHEMA", "stream": "tickets", "key_properties": ["id"], "schema": {"properties": {"id": {"type": "integer"}, "subject": {"type": "string"}}}}'
for id in $(seq $((last + 1)) 3); do
  printf '{"type": "RECORD", "stream": "tickets", "record": {"id": %d, "subject": "ticket %d"}}\n' "$id" "$id"
  printf '{"type": "STATE", "value": {"last": %d}}\n' "$id"
done
