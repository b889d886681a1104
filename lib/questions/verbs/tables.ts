import { closest } from "@/lib/config/mistake";
import { maskFor } from "@/lib/core/masking/mask";
import { distinct, groupBy } from "@/lib/model/grouping";
import type { Pipeline } from "@/lib/model/pipeline";
import type { TableColumns } from "@/lib/model/reconciliation";
import { adderOf, canFilterBy, timeColumnsIn } from "@/lib/pipelines/clickhouse/reconcile/columns";
import { describeTable, type DescribedTable } from "@/lib/pipelines/clickhouse/reconcile/describe-table";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findPipeline } from "@/lib/service/find";
import { readPulses } from "@/lib/watch/verbs/pulses";
import { PATIENCE_MS } from "@/lib/watch/verbs/status";
import { listed } from "@/lib/wording/count";

/** Ends the refusal of a name that is none of `known`. */
export function nearest(typed: string, known: string[]): string {
  const meant = closest(typed, known) ?? known.find((name) => name.toLowerCase().includes(typed.toLowerCase()));
  return meant
    ? `Did you mean ${meant}?`
    : known.length > 0
      ? `Choose from ${listed(known, 12)}.`
      : "There is none to choose from.";
}

/** The ClickHouse tables on the pipelines' routes, each with the pipelines that fill it. */
async function filledTables(ctx: ServiceContext, patienceMs: number): Promise<Map<string, Pipeline[]>> {
  const readings = await readPulses(ctx, patienceMs);
  const all = [...ctx.config.pipelines.values()].flatMap((pipeline) => {
    const parts = (pipeline.sink && readings.get(pipeline.id)?.pulse.links.flat()) ?? [];
    return distinct(parts.flatMap(({ kind, name }) => (kind === "table" ? name : []))).map((name) => ({
      name,
      pipeline,
    }));
  });
  return new Map(
    [...groupBy(all, ({ name }) => name)].map(([name, own]) => [name, own.map(({ pipeline }) => pipeline)]),
  );
}

export async function listTables(ctx: ServiceContext): Promise<string[]> {
  requireInvestigator(ctx);
  return [...(await filledTables(ctx, PATIENCE_MS.request)).keys()].sort();
}

export interface FoundTable {
  table: DescribedTable;
  pipeline: Pipeline;
  columns: TableColumns;
}

function columnsOf(table: DescribedTable, pipeline: Pipeline, all: Pipeline[]): TableColumns {
  const mask = maskFor(pipeline);
  const open = table.columns.filter(({ name, kind }) => kind !== "EPHEMERAL" && !mask?.covers(name));
  const types = Object.fromEntries(open.map(({ name, type }) => [name, type]));
  const times = timeColumnsIn({
    columns: types,
    partitionKey: table.partitionKey,
    sortingKey: table.sortingKey.split(/\W+/),
  });
  const rank = (name: string): number =>
    name === pipeline.eventTime?.column
      ? 0
      : /\bnow(64)?\(|today\(/.test(open.find((one) => one.name === name)?.expression ?? "")
        ? 2
        : 1;
  return {
    table: table.stored,
    pipelines: distinct([pipeline, ...all]).map(({ id }) => id),
    timezone: pipeline.timezone,
    times: times.sort((a, b) => rank(a) - rank(b)),
    sums: open.filter(({ type }) => adderOf(type)).map(({ name }) => name),
    filters: open.filter(({ type }) => canFilterBy(type)).map(({ name }) => name),
  };
}

/** A table as someone typed it, with or without its database, and the pipeline that fills it. */
export async function findTable(
  ctx: ServiceContext,
  typed: string,
  chosen: string | undefined,
  signal: AbortSignal,
): Promise<FoundTable> {
  requireInvestigator(ctx);
  const only = chosen ? findPipeline(ctx.config, chosen) : null;
  const name = typed.replace(/[`"]/g, "");
  const fitsIn = (tables: Map<string, Pipeline[]>): string[] =>
    tables.has(name) ? [name] : [...tables.keys()].filter((one) => one.endsWith(`.${name}`));
  let tables = await filledTables(ctx, PATIENCE_MS.request);
  if (fitsIn(tables).length === 0) tables = await filledTables(ctx, PATIENCE_MS.command);
  const [whole = name, ...others] = fitsIn(tables);
  if (others.length > 0)
    throw new ServiceError("invalid", `Name its database too: ${listed([whole, ...others])}.`, "table");

  // A Distributed table that only reports read is on no route, but the table behind it is.
  const candidates = only ? [only] : (tables.get(whole) ?? [...ctx.config.pipelines.values()]);
  const connections = new Map(
    candidates.flatMap(({ sink }) => (sink ? [[sink.connection.url, sink.connection] as const] : [])),
  );
  const [database = "", ...rest] = whole.split(".");
  const reads = await Promise.all(
    [...connections.values()].map((one) => describeTable(one, { database, table: rest.join(".") }, signal)),
  );
  for (const read of reads) {
    const fillers = (read.ok && read.value && tables.get(read.value.stored)) || [];
    const isNamed = ({ sink }: Pipeline): boolean => `${sink?.database}.${sink?.table}` === whole;
    const pipeline =
      fillers.find((one) => (only ? one.id === only.id : isNamed(one))) ?? (only ? undefined : fillers[0]);
    if (read.ok && read.value && pipeline)
      return { table: read.value, pipeline, columns: columnsOf(read.value, pipeline, fillers) };
  }
  const failure = reads.find((read) => !read.ok);
  if (failure && (tables.has(whole) || reads.every((read) => !read.ok)))
    throw new ServiceError("unavailable", `The table could not be read. ${failure.reason} ${failure.remedy}`, "table");
  const known = [...tables].flatMap(([one, fillers]) => (!only || fillers.some(({ id }) => id === only.id) ? one : []));
  const meant = closest(
    name,
    known.map((one) => one.slice(one.indexOf(".") + 1)),
  );
  const hint = nearest(
    meant ? `.${meant}` : name,
    known.filter((one) => !meant || one.endsWith(`.${meant}`)),
  );
  throw new ServiceError(
    "not-found",
    `${only ? `The pipeline ${only.id} fills no` : "No pipeline fills a"} table ${name}. ${hint}`,
    "table",
  );
}
