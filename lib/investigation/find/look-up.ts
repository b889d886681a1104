import { parseJson } from "@/lib/kafka/records/json";
import type { Collection } from "@/lib/kafka/collection";
import { joinId, spellId } from "@/lib/kafka/identity/id-columns";
import { textOf } from "@/lib/kafka/records/tree";
import { idColumnsFor } from "@/lib/kafka/topic/describe-record";
import type { Evidence } from "@/lib/model/evidence";
import type { Facts } from "@/lib/model/facts";
import type { DeadLetter, SinkRows } from "@/lib/model/facts/records";
import { asksPastTable } from "@/lib/model/facts/route";
import { dotted } from "@/lib/model/facts/table";
import { valueOf } from "@/lib/model/observed";
import { idPartsOf, type Pipeline } from "@/lib/model/pipeline";
import { kindOf } from "@/lib/pipelines";

/** What the sink and the dead-letter topic have of one id. */
export interface Lead {
  typed: string;
  /** As the sink spells it. Null where it cannot hold it, though a record may have it. */
  id: string | null;
  /** As a record would have it. */
  raw: string;
  rows: SinkRows[];
  letter: DeadLetter | null;
  evidence: Evidence[];
}

export interface LookedUp {
  /** What was read of the destination, by which the search of the topic spells ids. */
  facts: Partial<Facts>;
  leads: Lead[];
  /** The table or the index that was asked. */
  sink: string;
  /** A row there does not show that the record got to the table that the config names. */
  leadsOn: boolean;
  gaps: string[];
}

export const said = ({ reason, remedy }: { reason: string; remedy: string }): string => `${reason} ${remedy}`;

/** An id of several parts is a JSON list, or has commas between them. */
function partsOf(typed: string, count: number): string[] | null {
  if (count === 1) return [typed];
  const list = parseJson(Buffer.from(typed), true);
  const parts = Array.isArray(list) ? list.map((part) => textOf(part) ?? "") : typed.split(",");
  return parts.length === count ? parts : null;
}

/** Asks the sink and the dead-letter topic, which is quick, and says where in the topic to look first. */
export async function lookUp(opened: Collection, pipeline: Pipeline, typedIds: string[]): Promise<LookedUp> {
  const [kind, identity] = [kindOf(pipeline), idPartsOf(pipeline)];
  const gaps: string[] = [];
  const bare = (typed: string, id: string | null, raw = typed): Lead => ({
    typed,
    id,
    raw,
    rows: [],
    letter: null,
    evidence: [],
  });
  if (pipeline.mirror?.direction === "in") gaps.push("The mirror's source was not searched.");
  if (!identity) {
    gaps.push("It has no `identity`, so only its records' keys were compared.");
    return { facts: {}, leads: typedIds.map((typed) => bare(typed, typed)), sink: "", leadsOn: false, gaps };
  }
  const layout = opened.topic && opened.facts.target.dlq !== null ? { layout: await opened.topic.layout() } : {};
  const facts = { ...layout, ...(await kind.readDestination?.(opened, pipeline)) };
  const collection = { ...opened, facts: { ...opened.facts, ...facts } };
  const leads = typedIds.flatMap((typed) => {
    const parts = partsOf(typed, identity.length);
    return parts
      ? bare(typed, pipeline.index ? joinId(parts) : spellId(parts, idColumnsFor(collection)), joinId(parts))
      : [];
  });
  if (leads.length < typedIds.length)
    gaps.push(`Its ids have ${identity.length} parts. Give them with commas between.`);

  const search = kind.idSearch(collection, pipeline);
  const ids = new Set(leads.flatMap(({ id }) => id ?? []));
  const wanted = [...ids].map((id) => ({ id, timestampMs: 0, eventMs: null }));
  const [found, letters] = ids.size > 0 ? await Promise.all([search.lookUp?.(wanted), search.letters?.(ids)]) : [];
  const doubt = found?.ok ? found.value.doubt : found;
  if (doubt) gaps.push(said(doubt));
  if (found?.ok && found.value.disputed?.size) gaps.push("The table's replicas do not agree.");
  if (letters && !valueOf(letters)?.complete) gaps.push(letters.ok ? "Not every dead letter was read." : said(letters));
  for (const lead of leads) {
    lead.rows = (found && valueOf(found)?.byId.get(lead.id ?? "")) ?? [];
    lead.letter = (letters && valueOf(letters)?.letters.findLast(({ original }) => original?.id === lead.id)) ?? null;
    const shown =
      lead.rows.length > 0 ? ((await search.showRows?.(lead.id ?? "", lead.rows)) ?? found?.evidence) : null;
    lead.evidence = opened.recorder.cited(shown ?? []);
  }
  const storage = valueOf(collection.facts.table)?.storage;
  const sink = storage ? dotted(storage) : (pipeline.index?.target.name ?? "");
  return { facts, leads, sink, leadsOn: asksPastTable(collection.facts.route), gaps };
}
