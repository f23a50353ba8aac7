# Reads an API hour by hour, and posts each hour's sum to a webhook. First start both: java Server.java
name: hourly
coordinator:
  type: window
  start: 2026-03-02 08:00
  end: 2026-03-02 10:00
  every: 1h
  zone: Europe/Berlin
  delay: 5m
emitter:
  type: http
  url: http://127.0.0.1:${PORT:-8642}/readings?from={from}&to={to}
  records: /data
  next_page: {token: /next, param: after}
  columns:
    at: timestamptz
    watts: integer
outputs:
  hook:
    type: http
    url: http://127.0.0.1:${PORT:-8642}/hook
    sql: select txn_from() as hour, sum(watts) as watts from batch
