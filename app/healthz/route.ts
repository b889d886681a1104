import { connection } from "next/server";
import { serverContext } from "@/lib/service/context";
import { isHealthy } from "@/lib/watch/verbs/monitoring";

export async function GET(): Promise<Response> {
  await connection();
  const healthy = await serverContext().then(
    (ctx) => isHealthy(ctx),
    () => false,
  );
  return Response.json(
    { status: healthy ? "ok" : "unavailable" },
    { status: healthy ? 200 : 503, headers: { "Cache-Control": "no-store" } },
  );
}
