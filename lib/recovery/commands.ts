import type { Entry } from "@/lib/diagnosis/tally";
import { groupBy } from "@/lib/model/grouping";
import type { KafkaCluster } from "@/lib/model/kafka-cluster";
import { sizeOf, unite, type Span } from "@/lib/model/span";
import { kcatCommand } from "@/lib/wording/kafka-commands";
import { shellCommand, shellWord } from "@/lib/wording/shell";

export const MOST_SAVE_COMMANDS = 4000;

/** How records are laid out in a file: a line each where that is safe, or else between marks that no payload has. */
const LAYOUTS = {
  lines: { key: String.raw`\t`, end: String.raw`\n` },
  marked: { key: "<rowtrace:value>", end: String.raw`<rowtrace:end>\n` },
};

export interface ReplayPlace extends KafkaCluster {
  topic: string;
  dlq: string | null;
  /** Where they go, if not back into the same topic. */
  sendTo?: KafkaCluster & { topic: string };
}

export interface ReplayScript {
  save: string;
  send: string;
  /** Where each record is after `save`, such as "line 2 of replay-orders-2.txt". */
  placeOf: (entry: Entry) => string | null;
  oneRecordPerLine: boolean;
  /** Records that did not fit into the script. */
  omitted: number;
}

interface Read extends Span {
  topic: string;
  partition: number;
}

/** A record that was read is still in its topic. One that was not has only its dead letter left. */
function readsFor(entries: Entry[], partition: number, { topic, dlq }: ReplayPlace): Read[] {
  const letters = entries.flatMap(({ record, ruling }) => (record || !ruling.letter ? [] : [ruling.letter]));
  const fromLetters = [...groupBy(letters, (letter) => letter.dlqPartition)].flatMap(([dlqPartition, own]) =>
    unite(own.map(({ dlqOffset }) => ({ start: dlqOffset, end: dlqOffset + 1n }))).map((span) => ({
      ...span,
      topic: dlq ?? "",
      partition: dlqPartition,
    })),
  );
  // Runs end at every marker and hole, so that a count of records is also a count of offsets.
  const fromTopic = unite(entries.filter(({ record }) => record)).map((span) => ({ ...span, topic, partition }));
  return [...fromLetters, ...fromTopic];
}

/**
 * With the file renamed, running the line a second time sends nothing. After a fatal error or Ctrl-C, kcat can exit with 0
 * and records still unsent, and only its messages say so.
 */
export function sendOnce(produce: string, file: string): string {
  const log = shellWord(`${file}.log`);
  const allSent = `! grep -qE 'FATAL CLIENT ERROR|still in queue' ${log}`;
  return `${produce} 2> ${log} && ${allSent} && ${shellCommand("mv", file, `${file}.sent`)} || { cat ${log} >&2; false; }`;
}

/** kcat commands that copy exactly these records into a file for each partition, and send each file back once. */
export function replayScript(entries: Entry[], place: ReplayPlace, prefix: string): ReplayScript {
  const oneRecordPerLine = entries.every(({ record }) => record?.oneLine);
  const layout = oneRecordPerLine ? LAYOUTS.lines : LAYOUTS.marked;
  const reading = ["-e", "-q", "-X", "isolation.level=read_uncommitted", "-X", "auto.offset.reset=error"];
  const save: string[] = [];
  const send: string[] = [];
  const places = new Map<Entry, string>();
  let omitted = 0;
  for (const [partition, own] of groupBy(entries, (entry) => entry.partition)) {
    const file = `${prefix}-${place.topic}-${partition}.txt`;
    const reads = readsFor(own, partition, place);
    const fitting = reads.slice(0, MOST_SAVE_COMMANDS - save.length);
    for (const read of reads.slice(fitting.length)) omitted += sizeOf(read);
    if (fitting.length === 0) continue;
    for (const [index, read] of fitting.entries()) {
      const range = ["-t", read.topic, "-p", read.partition, "-o", read.start, "-c", sizeOf(read)];
      const command = kcatCommand(place, "-C", ...range, ...reading, "-f", `%k${layout.key}%s${layout.end}`);
      save.push(`${command} ${index === 0 ? ">" : ">>"} ${shellWord(file)}`);
    }
    // A lower level in the user's file of settings would hide what `sendOnce` looks for.
    const settings = ["-X", "enable.idempotence=true", "-X", "log_level=4"];
    const writing = ["-K", layout.key, "-D", layout.end, "-Z", ...settings, "-l", file];
    const to = place.sendTo ?? place;
    const produce = kcatCommand(to, "-P", "-t", to.topic, "-p", partition, ...writing);
    send.push(sendOnce(produce, file));
    for (const [index, entry] of own.entries())
      places.set(entry, `${oneRecordPerLine ? "line" : "record"} ${index + 1} of \`${file}\``);
  }
  return {
    save: save.join("\n"),
    send: send.join("\n"),
    placeOf: (entry) => places.get(entry) ?? null,
    oneRecordPerLine,
    omitted,
  };
}
