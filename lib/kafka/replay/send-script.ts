import { randomBytes } from "node:crypto";
import type { KafkaCluster } from "@/lib/model/connections";
import { byPartition } from "@/lib/model/grouping";
import { kcatCommand } from "@/lib/wording/kafka-commands";
import type { Header, SavedRecord } from "./saved-records";

// The script deletes itself, since only the check that wrote it knows what is missing. After a fatal error or Ctrl-C,
// kcat can exit with 0 and records still unsent, and only its messages say so.
const OPENING = `rm -f -- "$0"
send() {
  said=$(base64 -d | "$@" 2>&1) && ! echo "$said" | grep -qE 'FATAL CLIENT ERROR|still in queue' && return
  printf '%s\\n' "$said" 'Not every record was sent. Make the step again: it sends only the rest.' >&2
  exit 1
}
`;

// A lower level in the user's file of settings would hide the messages.
const SETTINGS = ["-X", "enable.idempotence=true", "-X", "log_level=4"];

/** kcat gives the same headers to all that one call sends, and a key to all or to none. */
function callsFor(records: SavedRecord[]): SavedRecord[][] {
  const calls: { shape: string; records: SavedRecord[] }[] = [];
  for (const record of records) {
    const shape = JSON.stringify([record.key === null, record.headers]);
    if (calls.at(-1)?.shape !== shape) calls.push({ shape, records: [] });
    calls.at(-1)?.records.push(record);
  }
  return calls.map((call) => call.records);
}

/** As Latin-1, so that each character stands for one byte of the script. */
function headerArgument([name, value]: Header): string {
  const bytes = Buffer.concat([Buffer.from(name), ...(value === null ? [] : [Buffer.from("="), value])]);
  return `-H '${bytes.toString("latin1").replaceAll("'", String.raw`'\''`)}'`;
}

/** Lines for `sh` that give each record back to its partition, in order, byte for byte. */
export function sendScript(sends: { to: KafkaCluster & { topic: string }; records: SavedRecord[] }[]): Buffer {
  const mark = randomBytes(8).toString("hex");
  const [keyMark, endMark] = [`<${mark}>`, `[${mark}]`];
  const parts = sends.flatMap(({ to, records: all }) =>
    [...byPartition(all)].flatMap(([partition, own]) =>
      callsFor(own).flatMap((records) => {
        const { key = null, headers = [] } = records[0] ?? {};
        const layout = [...(key === null ? [] : ["-K", keyMark]), "-D", endMark];
        const input = records.flatMap((record) => [
          ...(record.key === null ? [] : [record.key, Buffer.from(keyMark)]),
          record.value ?? Buffer.alloc(0),
          Buffer.from(endMark),
        ]);
        return [
          Buffer.from(`send ${kcatCommand(to, "-P", "-t", to.topic, "-p", partition, ...layout, ...SETTINGS)} `),
          Buffer.from(headers.map(headerArgument).join(" "), "latin1"),
          Buffer.from(` <<'_END_'\n${Buffer.concat(input).toString("base64")}\n_END_\n`),
        ];
      }),
    ),
  );
  return Buffer.concat([Buffer.from(OPENING), ...parts]);
}
