import { z } from "zod";
import type { RecordFilter } from "@/lib/model/facts/connector";
import { section, text } from "./values";

const EXAMPLE = "skips: [{ field: type, values: [heartbeat] }, { header: probe }, { tombstone: true }]";
const asList = (value: unknown): unknown => (Array.isArray(value) ? value : [value]);

const skip = section(EXAMPLE, {
  field: text("field: type").optional(),
  values: z
    .preprocess(asList, z.array(text("values: [heartbeat]")).min(1, `This list is empty. Write ${EXAMPLE}`))
    .optional(),
  header: text("header: probe").optional(),
  tombstone: z.stringbool("This must be true or false.").optional(),
}).transform(({ field, values, header, tombstone }, ctx): RecordFilter => {
  const tests: RecordFilter[] = [
    ...(field && values ? [{ test: "field", field, values, negate: false } as const] : []),
    ...(header ? [{ test: "header", name: header, negate: false } as const] : []),
    ...(tombstone ? [{ test: "tombstone", negate: false } as const] : []),
  ];
  if (tests[0] && tests.length === 1 && !field === !values) return tests[0];
  ctx.addIssue(`Give a field with its values, or a header, or tombstone: ${EXAMPLE}`);
  return z.NEVER;
});

export const skips: z.ZodType<RecordFilter[]> = z.preprocess(asList, z.array(skip));
