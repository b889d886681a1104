import fs from "node:fs";
import path from "node:path";
import { test as base, expect } from "@playwright/test";
import { SIGN_IN } from "./accounts";
import { watchErrors } from "./page-errors";
import { Rowtrace } from "./rowtrace";

const RECORDED = path.resolve(import.meta.dirname, "../../demo");

export const CONFIG = { connections: {}, pipelines: {}, signIn: SIGN_IN };

/** Tests on a server that has accounts and the recorded runs, and needs no lab. */
export const test = base.extend<{ errors: string[] }, { guarded: Rowtrace }>({
  guarded: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const rowtrace = new Rowtrace(CONFIG);
      const bundles = fs.readdirSync(RECORDED).filter((file) => file.endsWith(".json.gz"));
      await rowtrace.command("import", ...bundles.map((file) => path.join(RECORDED, file)));
      await rowtrace.start();
      await use(rowtrace);
      await rowtrace.remove();
    },
    { scope: "worker" },
  ],
  baseURL: ({ guarded }, use) => use(guarded.url),
  errors: [
    async ({ page }, use) => {
      const errors = await watchErrors(page);
      await use(errors);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});

export { expect };
