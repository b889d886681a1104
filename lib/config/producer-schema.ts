import { z } from "zod";
import type { Producer } from "@/lib/model/pipeline";
import { section, text } from "./values";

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
    ctx.addIssue({ code: "custom", path: ["version"], message: "Say whose version this is. Add client: sarama" });
  }
  return { acks: declared.acks ?? null, client: declared.client ?? null, version: declared.version ?? null };
});
