import assert from "node:assert/strict";
import path from "node:path";
import { LAB_SOURCE_DIR } from "../paths";
import { freePort, LOOPBACK } from "./ports";
import { startService, waitUntilServing } from "./processes";

export type BrokenConnect = Record<"refuses" | "hangs" | "rebalances", string>;

const ask = (url: string, timeoutMs: number): Promise<Response> =>
  fetch(`${url}/connectors`, { signal: AbortSignal.timeout(timeoutMs) });

/** Starts addresses that each fail in their own way, and sees them do so. A service, so that they outlive the caller. */
export async function startBrokenConnect(service: string): Promise<BrokenConnect> {
  const ports = [await freePort(), await freePort(), await freePort()].map(String);
  const [refuses = "", hangs = "", rebalances = ""] = ports.map((port) => `http://${LOOPBACK}:${port}`);
  const host = path.join(LAB_SOURCE_DIR, "services", "broken-connect-host.js");
  await startService(service, process.execPath, [host, LOOPBACK, ...ports]);
  await waitUntilServing(service, async () => {
    assert.equal((await ask(rebalances, 20_000)).status, 409);
  });
  await assert.rejects(ask(refuses, 20_000), ({ cause }: Error) => String(cause).includes("ECONNREFUSED"));
  await assert.rejects(ask(hangs, 500), { name: "TimeoutError" });
  return { refuses, hangs, rebalances };
}
