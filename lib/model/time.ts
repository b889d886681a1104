import { z } from "zod";

/** A UTC instant in ISO 8601. */
export const instantSchema = z.iso.datetime();

/** `from` is included and `to` is not. */
export const windowSchema = z.object({ from: instantSchema, to: instantSchema });
export type Window = z.infer<typeof windowSchema>;
