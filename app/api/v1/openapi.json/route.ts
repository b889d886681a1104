import { respond } from "@/app/_http/respond";
import { openApiDocument } from "@/app/_openapi/document";

export function GET(): Promise<Response> {
  return respond(() => Promise.resolve(Response.json(openApiDocument())));
}
