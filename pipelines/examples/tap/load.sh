#!/bin/sh
# A delivery may come twice, but always under the same key. So naming the file after it makes that harmless.
set -eu
mkdir -p out
cat >out/unfinished
mv out/unfinished "out/$TXN_IDEMPOTENCY_KEY.csv"
