import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { ServiceError } from "@/lib/service/errors";
import { formatAddress, reachableHost } from "./address";
import { inPackage } from "./files";
import { hideSecretsIn } from "./log";

const START_TIMEOUT_MS = 120_000;

/** Starts the dashboard in this process, on `serverContext()`, and gives its address once it answers there. */
export async function startNext(host: string, port: number): Promise<string> {
  for (const stream of [process.stdout, process.stderr]) hideSecretsIn(stream);
  const entry = inPackage("dist/server/start.cjs");
  if (!fs.existsSync(entry)) {
    throw new ServiceError("invalid", "The dashboard is not built yet. In Rowtrace's folder, run: npm run build");
  }
  Object.assign(process.env, {
    HOSTNAME: host,
    PORT: String(port),
    NEXT_TELEMETRY_DISABLED: "1",
    NEXT_MANUAL_SIG_HANDLE: "1",
  });
  // Next has no setting that turns its banner off, and the banner says "ready" before the server is.
  const { log } = console;
  console.log = () => undefined;
  try {
    await (createRequire(entry)(entry) as Promise<unknown>);
    return await untilAnswering(formatAddress(reachableHost(host), port));
  } finally {
    console.log = log;
  }
}

async function untilAnswering(address: string): Promise<string> {
  const signal = AbortSignal.timeout(START_TIMEOUT_MS);
  for (;;) {
    try {
      const request = http.request(address, { method: "HEAD", agent: false, signal }).end();
      const [response] = (await once(request, "response")) as [http.IncomingMessage];
      response.resume();
      return address;
    } catch (error) {
      if (signal.aborted) throw new Error(`The server did not answer at ${address}.`, { cause: error });
      await sleep(50);
    }
  }
}
