import type { z } from "zod";

/** Who may call, as the document says it. The service layer is what enforces it. */
export const AUDIENCES = {
  anyone: "Anyone.",
  member: "Investigators and viewers.",
  investigator: "Investigators.",
  reader: "Investigators, viewers, and any link to the subject.",
  detail: "Investigators, and an engineer's link to the subject.",
} as const;

export interface Reply {
  means: string;
  json?: z.ZodType;
  /** The media types of a reply that is a file. */
  file?: string[];
}

export interface Operation {
  /** The method and the path under /api/v1, as in "GET /runs/{id}". */
  route: `${"GET" | "POST" | "PATCH" | "DELETE"} /${string}`;
  id: string;
  summary: string;
  /** Investigators, unless it says otherwise. */
  who?: keyof typeof AUDIENCES;
  query?: z.ZodObject;
  /** By media type. Null stands for a file's bytes. */
  body?: Record<string, z.ZodType | null>;
  /** By status. Errors have one shape, and are not listed. */
  replies: Record<number, Reply>;
}

export const JSON_TYPE = "application/json";
