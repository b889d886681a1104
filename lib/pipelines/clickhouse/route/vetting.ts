import { code } from "@/lib/core/phrases";
import { dotted } from "@/lib/model/facts/table";
import { distinct } from "@/lib/model/grouping";
import { gap, observed, type Observed } from "@/lib/model/observed";
import type { RouteTable, Step } from "../client/definitions";
import { grantLine, spelledTable } from "../client/grants";
import { readBuiltIns, readDefinitions } from "../client/route";
import type { Session } from "../client/session";
import { keepingOf } from "./discover";
import { mentionsIn, parseView, textOfSelect, type Select } from "./view-query";

// Rowtrace only reads, and reads only ClickHouse. A view's query is run once all that it names is known to keep to that.

const SYNTAX = /^(exists|replace|except|rollup|cube|cast|in)$/;
const CALLS_OUT = /^(file|catboostevaluate|ai[a-z]*|sleep(eachrow)?|hascolumnintable|generateserialid|eval)$/;
const COMBINATORS = /(If|State|Merge|SimpleState|Array|Map|ForEach|Distinct|OrDefault|OrNull|Resample|ArgM(in|ax))+$/;
const READS_IN_PLACE = /MergeTree$|^(Memory|Join|Set|Dictionary|(Tiny|Stripe)?Log|EmbeddedRocksDB)$/;

const BY_HAND = "Compare the two tables by hand.";
export const cannotRun = (why: string): Observed<never> => gap(`${why}.`, BY_HAND);

async function whyNotRun(session: Session, text: string): Promise<Observed<null>> {
  const { calls, tables, names: paths, readsFunction } = mentionsIn(text);
  if (readsFunction) return cannotRun("It reads from a table function, which may call out of ClickHouse");
  const names = distinct(calls).filter((call) => !SYNTAX.test(call.toLowerCase()));
  const spellings = (call: string): string[] => [call, call.replace(COMBINATORS, "")].map((name) => name.toLowerCase());
  const builtIns =
    names.length > 0 ? await readBuiltIns(session, names.flatMap(spellings)) : observed(new Set<string>(), []);
  if (!builtIns.ok) return builtIns;
  session.recorder.forget(builtIns);
  const foreign = names.find(
    (call) => CALLS_OUT.test(call.toLowerCase()) || !spellings(call).some((name) => builtIns.value.has(name)),
  );
  if (foreign) return cannotRun(`It uses ${code(foreign)}, which may call out of ClickHouse`);
  // A table can also follow a comma, where only the server can tell it from a column.
  const qualified = [
    ...tables,
    ...paths.flatMap(([database = "", table]) => (table === undefined ? [] : [{ database, table }])),
  ];
  const definitions = qualified.length > 0 ? await readDefinitions(session, qualified) : observed([], []);
  if (!definitions.ok) return definitions;
  const other = qualified.find((name) => {
    const known = definitions.value.find((one) => dotted(one) === dotted(name));
    return known ? !READS_IN_PLACE.test(known.engine) : tables.includes(name);
  });
  return other
    ? cannotRun(`It also reads ${code(dotted(other))}, which is not seen to be a plain table`)
    : observed(null, []);
}

const denied = (session: Session, privilege: string, table: Pick<RouteTable, "database" | "table">): Observed<never> =>
  gap(
    `Rowtrace's user may not see ${code(dotted(table))}.`,
    `Run ${grantLine(privilege, spelledTable(table), session.connection.username)}.`,
  );

/** The SELECTs of a step's view, which are none for what is no view, or why the step cannot be checked. */
export async function vet(session: Session, { hop, view, source, table }: Step): Promise<Observed<Select[]>> {
  if (hop?.kind === "view" && !view) return denied(session, "SHOW TABLES", hop.name);
  if (!table)
    return hop
      ? denied(session, "SELECT", hop.to)
      : cannotRun("The table that the writer inserts into is not on this server");
  if (table.columns.length === 0)
    return denied(session, keepingOf(table) === "none" || table.engine === "Kafka" ? "SHOW COLUMNS" : "SELECT", table);
  if (keepingOf(table) === "elsewhere" && (hop || table.engine !== "Kafka"))
    return cannotRun(`It writes to a ${table.engine} table, which Rowtrace does not read`);
  const selects = view && source ? parseView(view.select, source) : [];
  if (typeof selects === "string") return cannotRun(selects);
  const text = [
    ...selects.map(textOfSelect),
    ...table.columns.map(({ expression }) => expression),
    table.sortingKey,
  ].join(", ");
  if (source && mentionsIn(text).tables.some((name) => dotted(name) === dotted(source)))
    return cannotRun("It reads its source twice");
  const allowed = await whyNotRun(session, text);
  return allowed.ok ? observed(selects, []) : allowed;
}
