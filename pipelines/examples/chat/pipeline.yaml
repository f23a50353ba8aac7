# Totals across transactions: how often each word was used, and how many users wrote each day.
# After a run:  txn query 'from words order by n desc, word limit 5'
#               txn query "$(cat query.sql)"
name: chat
coordinator:
  type: files
  path: messages/*.jsonl
  batch_files: 1
emitter:
  type: jsonl
  columns:
    id: bigint
    ts: timestamptz
    user: varchar
    text: varchar
dedupe:                 # the exports overlap
  key: [id]
lookups:
  stop_words:
    type: lines
    path: stop-words.txt
steps:
  used: select unnest(regexp_extract_all(lower(text), '\pL+')) as word from batch
outputs:
  words:
    type: state
    sql: select word, count(*) as n from used where word not in (from stop_words) group by word
    key: [word]
    merge: {n: sum}
  visits:               # distinct counts do not add up, so keep what is distinct, and count in the query
    type: state
    sql: select distinct ts::date as day, "user" from batch
    key: [day, user]
