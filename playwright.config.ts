import fs from "node:fs";
import path from "node:path";
import { defineConfig } from "@playwright/test";

/** Undefined leaves the choice to Playwright, which then uses the browser that it installed itself. */
function findChromium(): string | undefined {
  if (process.env.CHROMIUM_PATH) return process.env.CHROMIUM_PATH;
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean);
  return ["chromium-headless-shell", "chromium"]
    .flatMap((name) => folders.map((folder) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));
}

const STOPS_THE_LAB = "silent-drop.spec.ts";
const NEEDS_REPLICAS = "replicated.spec.ts";
const NEED_MORE_SERVERS = ["brokers", "mirror", "canal", "adapter-log"].map((name) => `${name}.spec.ts`);

export default defineConfig({
  testDir: "e2e",
  tsconfig: "tsconfig.json",
  // The tests share one lab, and one worker also runs the projects in the order below.
  workers: 1,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  projects: [
    { name: "lab up", testIgnore: [STOPS_THE_LAB, NEEDS_REPLICAS, ...NEED_MORE_SERVERS] },
    { name: "more servers", testMatch: NEED_MORE_SERVERS },
    { name: "replicas", testMatch: NEEDS_REPLICAS },
    { name: "stops the lab", testMatch: STOPS_THE_LAB },
  ],
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 30_000,
    // Unlike the server's and the pipelines', so that a time shown in the browser's zone is noticed.
    timezoneId: "America/Los_Angeles",
    permissions: ["clipboard-read", "clipboard-write"],
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: findChromium(),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});
