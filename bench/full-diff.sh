#!/usr/bin/env bash
# What a careful engineer does by hand: prints the ids that are in the topic's window and not in the table.
# It takes each id from the record's key, so it parses no JSON, and it dumps and sorts both sides at once.
set -euo pipefail
export LC_ALL=C
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# With librdkafka's default queue, kcat pauses for a second whenever the queue fills.
kcat -C -b "$BROKERS" -t "$TOPIC" -o "s@$FROM_MS" -o "e@$TO_MS" -e -q -f '%k\n' \
  -X queued.min.messages=1000000 -X queued.max.messages.kbytes=2097151 -X fetch.wait.max.ms=10 \
  -X fetch.message.max.bytes=4194304 | sort -S 1G >"$work/topic" &
dump=$!
curl -sSf --noproxy '*' -u "$CH_ACCOUNT" "$CH_URL" --data-binary "SELECT id FROM $TABLE FORMAT TSV" | sort -S 1G >"$work/table"
wait "$dump"
comm -23 "$work/topic" "$work/table"
