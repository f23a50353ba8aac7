#!/bin/sh
# Prints the next two lines of the feed. The cursor is the number of lines that were read.
set -eu
lines=$(wc -l <feed.jsonl)
# A replay says where the page ended the first time.
end=${TXN_CURSOR_END:-$((TXN_CURSOR + 2 < lines ? TXN_CURSOR + 2 : lines))}
awk -v from="$TXN_CURSOR" -v to="$end" 'NR > from && NR <= to' feed.jsonl
echo "$end" >"$TXN_CURSOR_FILE"
