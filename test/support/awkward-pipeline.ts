import { order, UNPARSABLE, type Order, type Produced } from "@/lab";
import { FAULTY_PARTITION, orderColumns } from "@/lab/harness/orders";
import type { Bench, Incident } from "./bench";

export const WRITTEN_REFS = [
  "it's",
  'say "when"',
  "back`tick",
  "C:\\new\\table",
  "ends in a backslash\\",
  "two\nlines",
  "blank\n\n  line",
  "tab\tand\rreturn",
  "Zoë 订单 🧾",
  "') OR 1 -- {id:String} ; /*",
  " padded ",
];
// Each is what a written one would become if its escaping slipped.
const DROPPED_REFS = ["its", "two\\nlines", "padded"];

/** A silent drop into a table whose name has hyphens, with a String column `ref` that is hard to quote. */
export async function awkwardIncident(bench: Bench): Promise<Incident & { sink: object }> {
  // With no map, the sink takes the topic's name for the table's.
  const pipeline = await bench.pipeline("awkward", { connector: { "errors.tolerance": "all", topic2TableMap: "" } });
  const { database, topic } = pipeline.names;
  for (const node of bench.lab.nodes) {
    await node.run(`CREATE TABLE ${database}.\`${topic}\` (${orderColumns("UTC")}, ref String)
      ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY ref`);
  }
  const dropped = DROPPED_REFS.map((ref): Order => order(FAULTY_PARTITION, { fields: { ref, ...UNPARSABLE } }));
  const written = WRITTEN_REFS.map((ref, index) => order(index % 2, { fields: { ref } }));
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = (await pipeline.deliver([...dropped, ...written])).slice(0, dropped.length);
  });
  return { pipeline, window, batch, sink: { connection: "warehouse", database, table: topic } };
}
