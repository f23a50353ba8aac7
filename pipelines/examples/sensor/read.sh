#!/bin/sh
# Plays a sensor that does not answer the third time.
if [ "$TXN_FROM" = 2 ]; then
  echo "no answer" >&2
  exit 1
fi
printf 'celsius\n21.%s\n' "$TXN_FROM"
