import { z } from "zod";
import type { RecordFilter } from "@/lib/model/facts/connector";
import type { FieldMapping, MaskedField, Producer } from "@/lib/model/pipeline";
import { anyAsList, fieldPath, flag, list, refuse, section, text } from "./values";

const ACKS = new Map<string, Producer["acks"]>([
  ["0", "0"],
  ["1", "1"],
  ["all", "all"],
  ["-1", "all"],
]);

const acks = text("acks: all").transform((typed, ctx) => {
  const meant = ACKS.get(typed.toLowerCase());
  if (meant) return meant;
  ctx.addIssue("This must be 0, 1 or all (also written -1): acks: all");
  return z.NEVER;
});

const version = text("version: 1.43.3").transform((typed, ctx) => {
  const numbers = /^v?(\d{1,9}(?:\.\d{1,9}){0,3})(?:[-+][\w.+-]{1,60})?$/i.exec(typed)?.[1];
  if (numbers !== undefined) return numbers;
  ctx.addIssue("This must be a version number: version: 1.43.3");
  return z.NEVER;
});

export const producer: z.ZodType<Producer> = section("producer: { acks: all, client: sarama, version: 1.43.3 }", {
  acks: acks.optional(),
  client: text("client: sarama").max(100, "This can be at most 100 characters: client: sarama").optional(),
  version: version.optional(),
}).transform((declared, ctx) => {
  if (declared.version !== undefined && declared.client === undefined) {
    refuse(ctx, "version", "Say whose version this is. Add client: sarama");
  }
  return { acks: declared.acks ?? null, client: declared.client ?? null, version: declared.version ?? null };
});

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

function overlaps(hidden: MaskedField, needed: FieldMapping): boolean {
  if (hidden.column?.toLowerCase() === needed.column.toLowerCase()) return true;
  if (hidden.from !== needed.from) return false;
  if (hidden.field === null || needed.field === null) return true;
  // In a Debezium event, a field of the row is the same with or without its `before` or `after`.
  const within = (outer: string, inner: string): boolean =>
    `${inner}.`.toLowerCase().startsWith(`${outer}.`.toLowerCase());
  const ofRow = (field: string): string => field.replace(/^(before|after)\./i, "");
  return within(hidden.field, needed.field) || within(ofRow(hidden.field), ofRow(needed.field));
}

interface Needs {
  masked?: MaskedField[];
  identity?: FieldMapping[];
  eventTime?: FieldMapping;
}

/** Ids and event times are all over a run, so a promise not to store them could not be kept. */
export function checkMasked({ masked: fields = [], identity = [], eventTime }: Needs, ctx: z.RefinementCtx): void {
  for (const [index, field] of fields.entries()) {
    const refuse = (message: string): void => {
      ctx.addIssue({ code: "custom", path: ["masked", index], message });
    };
    if (identity.some((part) => overlaps(field, part))) {
      refuse(
        "This would mask the identity, and a run stores ids: in its look-ups, its journeys and its recovery plan. Mask only the fields beside it, or identify records by another field.",
      );
    } else if (eventTime && overlaps(field, eventTime)) {
      refuse(
        "This would mask the eventTime, and a run stores event times to show which day each row is under. Mask only the fields beside it, or remove eventTime.",
      );
    }
  }
}
