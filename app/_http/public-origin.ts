import { headers } from "next/headers";
import { serverContext } from "@/lib/service/context";

/** Such as https://rowtrace.example.com. Without a `publicUrl` it is the request's own, which proxy.ts holds to loopback. */
export async function publicOrigin(): Promise<string> {
  const { config } = await serverContext();
  return config.server?.publicUrl ?? `http://${(await headers()).get("host") ?? "localhost"}`;
}
