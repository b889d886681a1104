import type { z } from "zod";
import type { Producer } from "@/lib/model/producer";
import { section } from "./values";

export const producer: z.ZodType<Producer> = section("producer: { acks: all }", {}).transform(() => ({
  acks: null,
  client: null,
  version: null,
}));
