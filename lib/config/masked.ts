import { z } from "zod";
import type { FieldMapping, MaskedField } from "@/lib/model/pipeline";
import { expecting, section, text } from "./values";

const MASKED = "masked: [email, card.number]";
const LONG_FORM = "masked: [email, { field: card.number, column: pan }, { key: true }]";

const entry = z.preprocess(
  (value): unknown => (typeof value === "string" ? { field: value } : value),
  section(LONG_FORM, {
    field: text(MASKED)
      .regex(/^([^.]+(\.[^.]+)*)?$/, `This must be a name or a dotted path: ${MASKED}`)
      // Each of these would match no field, and so leave in the open what it was meant to mask.
      .regex(/^(?!\$\.)[^[\]*]*$/, "A path takes no $, * or [ ]. It goes through every item of a list: items.email")
      .regex(/^[^,]*$/, `This has a comma in it. Write several fields as a list: ${MASKED}`)
      .optional(),
    key: z.stringbool("This must be true or false.").optional(),
    column: text("column: email").optional(),
  }).transform(({ field, key, column }, ctx): MaskedField => {
    if (field ?? key) return { from: key ? "key" : "value", field: field ?? null, column: column ?? null };
    ctx.addIssue(`This needs a field, or key: true for the record's key: ${LONG_FORM}`);
    return z.NEVER;
  }),
);

export const masked: z.ZodType<MaskedField[]> = z.preprocess(
  (value): unknown => (Array.isArray(value) ? value : [value]),
  z.array(entry, { error: expecting("a list", MASKED) }),
);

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
