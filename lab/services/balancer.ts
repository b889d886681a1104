import path from "node:path";
import { LAB_SOURCE_DIR } from "../paths";
import { freePort, LOOPBACK } from "./ports";
import { startService, waitUntilServing } from "./processes";

/** Gives several HTTP servers one address, which it returns. No two requests in a row reach the same server. */
export async function startBalancer(service: string, urls: string[], signal?: AbortSignal): Promise<string> {
  const port = String(await freePort());
  const host = path.join(LAB_SOURCE_DIR, "services", "balancer-host.js");
  await startService(service, process.execPath, [host, LOOPBACK, port, ...urls.map((url) => new URL(url).port)]);
  const url = `http://${LOOPBACK}:${port}`;
  await waitUntilServing(service, async () => (await fetch(`${url}/ping`)).text(), signal);
  return url;
}
