import { z } from "zod";
import type { RecordFilter } from "@/lib/model/facts/connector";
import type { FieldMapping, MaskedField, Pipeline, Producer } from "@/lib/model/pipeline";
import { anyAsList, fieldPath, flag, list, orNull, parsed, refuse, section, text } from "./values";

const ACKS = ["0", "1", "all"] as const;
const acksIn = (typed: string) => (typed === "-1" ? "all" : ACKS.find((acks) => acks === typed.toLowerCase()));

const versionIn = (typed: string) => /^v?(\d{1,9}(?:\.\d{1,9}){0,3})(?:[-+][\w.+-]{1,60})?$/i.exec(typed)?.[1];

export const producer: z.ZodType<Producer> = section("producer: { acks: all, client: sarama, version: 1.43.3 }", {
  acks: orNull(parsed(acksIn, "acks: all", "0, 1 or all (also written -1)")),
  client: orNull(text("client: sarama").max(100, "This can be at most 100 characters: client: sarama")),
  version: orNull(parsed(versionIn, "version: 1.43.3", "a version number")),
}).transform((declared, ctx) => {
  if (declared.version && !declared.client) refuse(ctx, "version", "Say whose version this is. Add client: sarama");
  return declared;
});

function mapping(example: string) {
  return section(example, {
    field: fieldPath("field: order.id").optional(),
    key: flag.optional(),
    column: text("column: id").optional(),
  }).transform(({ field, key, column }, ctx): FieldMapping => {
    const target = column ?? field?.split(".").at(-1);
    if (!field && !key) ctx.addIssue(`This needs a field, or key: true for the record's key: ${example}`);
    else if (!target) ctx.addIssue("Name the column that holds the record's key: { key: true, column: id }");
    else return { from: key ? "key" : "value", field: field ?? null, column: target };
    return z.NEVER;
  });
}

const IDENTITY = "identity: { field: id, column: id }";

export const identity = z.preprocess(
  anyAsList,
  z
    .array(mapping(IDENTITY))
    .min(1, `This list is empty. Write ${IDENTITY}`)
    .refine(
      (parts) => new Set(parts.map((part) => part.column)).size === parts.length,
      "Two parts name the same column. Give each part a column of its own.",
    ),
);

export const eventTime = mapping("eventTime: { field: ts, column: ts }");

const SKIPS = "skips: [{ field: type, values: [heartbeat] }, { header: probe }, { tombstone: true }]";

const skip = section(SKIPS, {
  field: text("field: type").optional(),
  values: z
    .preprocess(anyAsList, z.array(text("values: [heartbeat]")).min(1, `This list is empty. Write ${SKIPS}`))
    .optional(),
  header: text("header: probe").optional(),
  tombstone: flag.optional(),
}).transform(({ field, values, header, tombstone }, ctx): RecordFilter => {
  const tests: RecordFilter[] = [
    ...(field && values ? [{ test: "field", field, values, negate: false } as const] : []),
    ...(header ? [{ test: "header", name: header, negate: false } as const] : []),
    ...(tombstone ? [{ test: "tombstone", negate: false } as const] : []),
  ];
  if (tests[0] && tests.length === 1 && !field === !values) return tests[0];
  ctx.addIssue(`Give a field with its values, or a header, or tombstone: ${SKIPS}`);
  return z.NEVER;
});

export const skips: z.ZodType<RecordFilter[]> = z.preprocess(anyAsList, z.array(skip));

const MASKED = "masked: [email, card.number]";
const LONG_FORM = "masked: [email, { field: card.number, column: pan }, { key: true }]";

const maskedField = z.preprocess(
  (value): unknown => (typeof value === "string" ? { field: value } : value),
  section(LONG_FORM, {
    field: fieldPath(MASKED)
      // Each of these would match no field, and so leave in the open what it was meant to mask.
      .regex(/^(?!\$\.)[^[\]*]*$/, "A path takes no $, * or [ ]. It goes through every item of a list: items.email")
      .regex(/^[^,]*$/, `This has a comma in it. Write several fields as a list: ${MASKED}`)
      .optional(),
    key: flag.optional(),
    column: text("column: email").optional(),
  }).transform(({ field, key, column }, ctx): MaskedField => {
    if (field ?? key) return { from: key ? "key" : "value", field: field ?? null, column: column ?? null };
    ctx.addIssue(`This needs a field, or key: true for the record's key: ${LONG_FORM}`);
    return z.NEVER;
  }),
);

export const masked: z.ZodType<MaskedField[]> = z.preprocess(anyAsList, list(maskedField, MASKED));

export function overlaps(hidden: MaskedField, needed: FieldMapping): boolean {
  if (hidden.column?.toLowerCase() === needed.column.toLowerCase()) return true;
  if (hidden.from !== needed.from) return false;
  if (hidden.field === null || needed.field === null) return true;
  // In a Debezium event, a field of the row is the same with or without its `before` or `after`.
  const within = (outer: string, inner: string): boolean =>
    `${inner}.`.toLowerCase().startsWith(`${outer}.`.toLowerCase());
  const ofRow = (field: string): string => field.replace(/^(before|after)\./i, "");
  return within(hidden.field, needed.field) || within(ofRow(hidden.field), ofRow(needed.field));
}

const MASKS_IDENTITY =
  "This would mask the identity, and a run stores ids: in its look-ups, its journeys and its recovery plan. Mask only the fields beside it, or identify records by another field.";
const MASKS_EVENT_TIME =
  "This would mask the eventTime, and a run stores event times to show which day each row is under. Mask only the fields beside it, or remove eventTime.";
const MASKS_AMOUNT =
  "This would mask impact.amount, and the total of one missing record is its own amount. Remove one of the two.";

/** Ids and event times are all over a run, so a promise not to store them could not be kept. */
export function checkMasked(
  entry: Pick<Pipeline, "masked" | "identity" | "eventTime" | "impact">,
  ctx: z.RefinementCtx,
): void {
  const amount = entry.impact?.amount && ({ from: "value", field: entry.impact.amount.field, column: "" } as const);
  for (const [index, field] of entry.masked?.entries() ?? []) {
    if (entry.identity?.some((part) => overlaps(field, part))) refuse(ctx, ["masked", index], MASKS_IDENTITY);
    else if (entry.eventTime && overlaps(field, entry.eventTime)) refuse(ctx, ["masked", index], MASKS_EVENT_TIME);
    else if (amount && overlaps(field, amount)) refuse(ctx, ["masked", index], MASKS_AMOUNT);
  }
}
