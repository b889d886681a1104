import { z } from "zod";
import { savedText, type ExportedFile } from "@/lib/exports/verbs/export-file";
import type { ServiceContext } from "@/lib/service/context";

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

export interface Call {
  ctx: ServiceContext;
  request: Request;
  /** What stands for the first name in braces in the route, and for the second. */
  id: string;
  part: string;
  query: Partial<Record<string, string>>;
  /** Read where the operation's `body` has a schema for JSON. */
  body: unknown;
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
  /** An answer that is no `Response` is sent as JSON, with the first status of `replies`. */
  handle: (call: Call) => unknown;
}

export const JSON_TYPE = "application/json";

export const withoutBlanks = (query: Call["query"]): Call["query"] =>
  Object.fromEntries(Object.entries(query).filter(([, value]) => value !== ""));

export function download(file: ExportedFile): Response {
  const { name, mediaType } = file;
  const headers = {
    "Content-Type": `${mediaType}; charset=utf-8`,
    "Content-Disposition": `attachment; filename="${name}"`,
  };
  return new Response(savedText(file), { headers });
}

export const ACCEPTED: { 202: Reply } = {
  202: { means: "The run is under way.", json: z.object({ id: z.string() }) },
};

export const accepted = ({ id }: { id: string }): Response =>
  Response.json({ id }, { status: 202, headers: { Location: `/api/v1/runs/${encodeURIComponent(id)}` } });
