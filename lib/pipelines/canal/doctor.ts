import { positionIn } from "@/lib/core/consumer-position";
import { faultOf, problem, subjectsOf, warning, type Judgement } from "@/lib/core/doctor/findings";
import type { Examination } from "@/lib/kafka/doctor/examination";
import { planSample } from "@/lib/kafka/doctor/sample";
import { distinct } from "@/lib/model/grouping";
import { observed, valueOf } from "@/lib/model/observed";
import type { SearchIndex } from "@/lib/model/search-index";
import { formatCount, listed, plural } from "@/lib/wording/count";
import { readSwitches } from "./adapter-client";
import { IndexSource } from "./client/source";
import { doubtIn, doubtOfAlias, doubtOfRefusal, obstacleIn, WRONG_ID } from "./collect-documents";
import { readRows, type DecodedRow } from "./collect-rows";

const SAMPLED_MESSAGES = 200;
const MOST_IDS = 500;
// A look-up needs an id, but not one that is there.
const ANY_ID = "rowtrace-doctor";

const INDEX = subjectsOf("index", "Search index", {
  mapping: "Mapping",
  documents: "Documents by id",
  search: "Search by id",
  size: "Size",
});
const ADAPTER = subjectsOf("adapter", "canal-adapter", { switches: "Destinations" });
const ROWS = subjectsOf("records", "Sampled records", { decoding: "canal's messages", identity: "identity" });

export async function examineIndex(examination: Examination, index: SearchIndex, readable: boolean): Promise<void> {
  const { findings, recorder, outages } = examination;
  const { connection, target } = index;
  const source = new IndexSource(connection, target.name, recorder);
  findings.notTried(Object.values(INDEX), "The index could not be asked.");
  await examineAdapter(examination, index);
  findings.notTried(Object.values(ROWS), "No record could be read.");
  const ids = readable ? await sampleIds(examination, index) : [];

  const isDenial = (reason: string): boolean => reason.includes("answered 403");
  const shape = await outages.through(
    connection,
    () => source.shape(),
    ({ reason }) => !isDenial(reason),
  );
  const obstacle = obstacleIn(shape, target.name);
  const alias = shape.ok && !obstacle ? await doubtOfAlias(source, shape.value) : observed(obstacle, []);
  const doubt = doubtIn(alias);
  findings.judged(INDEX.mapping, { faults: doubt ? [faultOf(doubt)] : [] }, shape, alias);
  if (ids.length > 0) findings.notTried([ROWS.identity], "The sampled ids could not be looked up.");
  if (obstacle && !isDenial(obstacle.reason)) return;

  const asked = ids.length > 0 ? ids : [ANY_ID];
  const documents = await source.documents("Documents by id", asked, []);
  const [refusal] = (valueOf(documents) ?? []).flatMap((document) => ("error" in document ? [document.error] : []));
  if (refusal === undefined) findings.read(INDEX.documents, documents);
  else findings.judged(INDEX.documents, { faults: [faultOf(doubtOfRefusal(refusal))] }, documents);
  findings.read(INDEX.search, await source.routed(asked));
  findings.read(INDEX.size, await source.isEmpty());
  if (ids.length === 0 || !documents.ok || refusal !== undefined) return;
  const found = documents.value.filter((document) => "found" in document && document.found).length;
  findings.judged(ROWS.identity, judgeDocuments(found, ids.length, target.name), documents);
}

function judgeDocuments(found: number, asked: number, index: string): Judgement {
  if (found === 0)
    return { faults: [problem(`\`${index}\` has no document for any of ${plural(asked, "sampled row")}.`, WRONG_ID)] };
  const cause = `\`${index}\` has no document for ${formatCount(asked - found)} of ${plural(asked, "sampled row")}.`;
  const fix = "The others were found, so the ids fit. Run `rowtrace investigate` to see what became of these.";
  return {
    detail: `${formatCount(found)} of ${plural(asked, "sampled row")} found by their ids.`,
    faults: found < asked ? [warning(cause, fix)] : [],
  };
}

async function examineAdapter({ findings, recorder }: Examination, { target, adapterTls }: SearchIndex): Promise<void> {
  if (!target.adapter) return;
  const { url, destination } = target.adapter;
  const switches = await readSwitches(url, recorder, adapterTls);
  const names = valueOf(switches)?.map((entry) => entry.destination);
  if (names && destination !== null && !names.includes(destination)) {
    const fix = `Set \`canal.destination\` to one that it has: ${listed(names) || "it lists none"}.`;
    const faults = [problem(`The adapter has no destination \`${destination}\`.`, fix)];
    findings.judged(ADAPTER.switches, { faults }, switches);
  } else findings.read(ADAPTER.switches, switches);
}

/** The ids of the sampled rows that the adapter has passed and that no sampled row deletes. */
async function sampleIds(examination: Examination, { target }: SearchIndex): Promise<string[]> {
  const { facts, findings } = examination;
  const spans = planSample(facts, SAMPLED_MESSAGES);
  const rows: DecodedRow[] = [];
  const read = await readRows(examination, target, { title: "Sampled rows", spans }, (own) => {
    for (const row of own) rows.push(row);
    return own;
  });
  if (!read.ok) findings.read(ROWS.decoding, read);
  if (!read.ok || rows.length === 0) {
    findings.notTried(Object.values(ROWS), "The topic holds no row to try it on.");
    return [];
  }
  const undecoded = rows.filter(({ row }) => row === null).length;
  const unread = (undecoded === rows.length ? problem : warning)(
    `${plural(undecoded, "sampled message")} could not be read as canal's flat JSON.`,
    "Check `kafka.topic`, and that canal runs with `canal.mq.flatMessage=true`.",
  );
  findings.judged(ROWS.decoding, { faults: undecoded > 0 ? [unread] : [] }, read);

  const wanted = rows.filter(({ row, problem: why }) => row !== null && why !== "other-table");
  const deleted = new Set(wanted.filter(({ row }) => row?.operation === "delete").map(({ id }) => id));
  const due = wanted.filter(
    ({ id, message }) => !deleted.has(id) && message.offset < (positionIn(message.partition, facts) ?? 0n),
  );
  if (wanted.length > 0 && wanted.every(({ id }) => id === null)) {
    findings.judged(ROWS.identity, { faults: [problem("No sampled row has an id.", WRONG_ID)] }, read);
  } else {
    const why =
      wanted.length === 0 ? "No sampled row is of the table in `canal`." : "No sampled row should have a document yet.";
    findings.notTried([ROWS.identity], why);
  }
  return distinct(due.flatMap(({ id }) => id ?? [])).slice(0, MOST_IDS);
}
