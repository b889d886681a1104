import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import type { Command } from "commander";
import { stageDemo } from "@/lib/exports/verbs/import-bundle";
import { closeContext, serverContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { plural } from "@/lib/wording/count";
import { findUsablePort, formatAddress, parsePort } from "../address";
import { inPackage } from "../files";
import { hideSecretsIn } from "../log";
import { stopRequested } from "../process";
import { startNext } from "../start-next";

// There is no sign-in here.
const HOST = "127.0.0.1";

export function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .description("show recorded incidents in the dashboard, with no servers and no config")
    .option("--port <number>", "0 takes any free port", "3000")
    .action(demo);
}

async function readBundles(): Promise<Buffer[]> {
  const folder = inPackage("demo");
  const names = (await fs.readdir(folder).catch(() => [])).filter((name) => name.endsWith(".json.gz"));
  if (names.length === 0) throw new ServiceError("invalid", `${folder} has no bundles. Install Rowtrace again.`);
  return Promise.all(names.sort().map((name) => fs.readFile(path.join(folder, name))));
}

async function demo(options: { port: string }): Promise<void> {
  const port = await findUsablePort(HOST, parsePort(options.port));
  const bundles = await readBundles();
  const stopped = stopRequested();
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "rowtrace-demo-"));
  try {
    // Whatever this shell names, the server gets no config and a store of its own.
    Object.assign(process.env, {
      ROWTRACE_CONFIG: "",
      ROWTRACE_STORE_URL: "",
      ROWTRACE_SERVED_URL: "",
      ROWTRACE_DATA_DIR: folder,
    });
    const ctx = await serverContext();
    const incidents = await stageDemo(ctx, bundles);
    for (const stream of [process.stdout, process.stderr]) hideSecretsIn(stream);
    const address = formatAddress(HOST, port);
    await startNext(HOST, port, address);
    console.log(`Showing ${plural(bundles.length, "recorded run")}, ${incidents} of them in an incident.`);
    console.log("Change what you like: nothing is kept, and Ctrl-C ends it. For your own pipeline, run: rowtrace init");
    console.log(`Dashboard: ${address}`);
    await stopped;
    await closeContext(ctx);
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}
