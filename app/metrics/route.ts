import { route } from "@/app/_http/respond";
import { readMetrics } from "@/lib/watch/verbs/monitoring";

export const GET = route(async ({ ctx }) => {
  const { text, contentType } = await readMetrics(ctx);
  return new Response(text, { headers: { "Content-Type": contentType } });
});
