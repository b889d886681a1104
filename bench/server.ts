import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { PROJECT_DIR } from "@/lab/paths";
import { waitFor } from "@/lab/wait";

export interface Server {
  address: string;
  pid: number;
  readLog: () => string;
}

/** `rowtrace serve` on the rowtrace.yaml in `folder`, which also gets its store and its log. */
export async function withServer<T>(folder: string, use: (server: Server) => Promise<T>): Promise<T> {
  const logFile = path.join(folder, "serve.log");
  const log = fs.openSync(logFile, "w");
  const server = spawn(process.execPath, [path.join(PROJECT_DIR, "bin/rowtrace.js"), "serve", "--port", "0"], {
    cwd: folder,
    env: { ...process.env, ROWTRACE_DATA_DIR: folder, ROWTRACE_STORE_URL: "", ROWTRACE_CONFIG: "" },
    stdio: ["ignore", log, log],
  });
  const exited = once(server, "exit");
  try {
    const readLog = (): string => fs.readFileSync(logFile, "utf8");
    const address = await waitFor("the dashboard", () => /^Dashboard: (\S+?)\/?$/m.exec(readLog())?.[1]);
    return await use({ address, pid: server.pid ?? 0, readLog });
  } finally {
    server.kill("SIGTERM");
    await exited;
    fs.closeSync(log);
  }
}
