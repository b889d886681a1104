import { respond } from "@/app/_http/respond";
import { readMetrics } from "@/lib/watch/verbs/monitoring";

export function GET(): Promise<Response> {
  return respond(async (ctx) => {
    const { text, contentType } = await readMetrics(ctx);
    return new Response(text, { headers: { "Content-Type": contentType } });
  });
}
