import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { maskFor } from "@/lib/core/masking/mask";
import { parseDay, parseTimezone } from "@/lib/input/time";
import { parseWindow } from "@/lib/input/window";
import { bareType, integerRange, timeType } from "@/lib/kafka/identity/column-type";
import type { Window } from "@/lib/model/time";
import { launch, type RunOptions, type StartedRun } from "@/lib/runs/verbs/launch";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { fields, parseField, parseInput, typedLine, typedText } from "@/lib/service/parse-input";
import { dayIn } from "@/lib/wording/time";
import { findTable, nearest, type FoundTable } from "./tables";

const MOST_FILTERS = 10;
const optional = (what: string) => typedLine(what, 200).optional();

export const reconcileInputSchema = fields("A check of a number", {
  table: typedLine("the table", 500).min(1, "Name a table, as database.table."),
  pipeline: optional("the pipeline").describe("Needed only where several fill the table."),
  day: optional("the day").describe("A date, today or yesterday, in place of `from` and `to`."),
  from: optional("the start"),
  to: optional("the end"),
  timezone: optional("the time zone"),
  time: optional("the time column").describe(
    "By default the event time, or the column that the table is partitioned by.",
  ),
  where: z
    .array(
      fields("A filter", { column: typedLine("the column", 200), value: typedText("the value", 1000) }),
      "Give the filters as a list.",
    )
    .max(MOST_FILTERS, `Give at most ${MOST_FILTERS} filters.`)
    .default([]),
  sum: optional("the column to sum"),
});
type Input = z.output<typeof reconcileInputSchema>;

/** `fitting` are the columns that can serve. */
function columnNamed(
  { table, pipeline }: FoundTable,
  name: string,
  fitting: string[],
  field: string,
  purpose: string,
): string {
  if (fitting.includes(name)) return name;
  const type = table.columns.find((column) => column.name === name)?.type;
  const why = !type
    ? `${table.stored} has no column ${name}.`
    : maskFor(pipeline)?.covers(name)
      ? `${name} is masked.`
      : `${name} is of the type ${type}, which cannot be ${purpose}.`;
  throw new ServiceError("invalid", `${why} ${nearest(name, fitting)}`, field);
}

/** A table that has only dates knows only whole days, so a window grows to those. */
function periodOf({ day, from, to }: Input, zone: string, byDays: boolean): Window {
  if (day && (from || to)) throw new ServiceError("invalid", "Give a day, or a start and an end, but not both.", "day");
  if (!day && !from) throw new ServiceError("invalid", "Give a day, such as 2026-12-24, or a start and an end.", "day");
  const now = new Date();
  const days = (first: string, last: string): Window =>
    parseWindow({ from: parseDay(first, zone, now).from, to: parseDay(last, zone, now).to }, zone, now);
  if (day && Date.parse(parseField("day", () => parseDay(day, zone, now)).from) > now.getTime())
    throw new ServiceError("invalid", "This day has not begun.", "day");
  if (day) return parseField("day", () => days(day, day));
  const window = parseField("from", () => parseWindow({ from, to: to || undefined }, zone, now));
  return byDays
    ? parseField("from", () => days(dayIn(window.from, zone), dayIn(Date.parse(window.to) - 1, zone)))
    : window;
}

/** Starts a run that also works out a report's figure at the topic and at each table. See `reconcileInputSchema`. */
export async function startReconciliation(
  ctx: ServiceContext,
  raw: unknown,
  signal: AbortSignal,
  options: RunOptions = {},
): Promise<StartedRun> {
  requireInvestigator(ctx);
  const input = parseInput(reconcileInputSchema, raw);
  const found = await findTable(ctx, input.table, input.pipeline, signal);
  const { table, pipeline, columns } = found;
  const typeOf = (name: string): string => table.columns.find((column) => column.name === name)?.type ?? "";
  const [usual] = columns.times;
  if (usual === undefined)
    throw new ServiceError(
      "invalid",
      `${table.stored} has no column with a date or a time, so it has no figure for a period.`,
      "table",
    );
  const time = columnNamed(found, input.time || usual, columns.times, "time", "taken for a time");
  const where = input.where.map(({ column, value }) => {
    columnNamed(found, column, columns.filters, "where", "compared with a value");
    if (integerRange(typeOf(column)) && !/^-?\d+$/.test(value))
      throw new ServiceError("invalid", `${column} holds whole numbers. Give one, with no quotes.`, "where");
    if (bareType(typeOf(column)) === "Bool" && !/^(true|false|[01])$/i.test(value))
      throw new ServiceError("invalid", `${column} holds true or false. Give one of them.`, "where");
    return { column, value };
  });
  const sum = input.sum ? columnNamed(found, input.sum, columns.sums, "sum", "added up") : null;
  const { timezone: typedZone } = input;
  const timezone = typedZone ? parseField("timezone", () => parseTimezone(typedZone)) : pipeline.timezone;
  if (timezone !== pipeline.timezone && timeType(typeOf(time))?.dateOnly)
    throw new ServiceError(
      "invalid",
      `${time} holds dates, which are taken for days in ${pipeline.timezone}. If they are not, set the pipeline's \`timezone\`.`,
      "timezone",
    );
  const window = periodOf(input, timezone, timeType(typeOf(time))?.dateOnly === true);
  // A row whose time is in whole seconds falls into the period until its last second is over.
  await sleep(Math.max(0, 1000 * Math.ceil(Date.parse(window.to) / 1000) - Date.now()));
  const reconcile = { table: table.stored, time, where, sum, alsoFilledBy: columns.pipelines.slice(1) };
  return launch(ctx, { pipeline, window, upstream: null, reconcile }, options);
}
