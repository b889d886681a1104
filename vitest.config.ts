import { defineConfig } from "vitest/config";

const ON_A_LAB = { fileParallelism: false, testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    // Loading the product anew for each file would take longer than the tests do.
    isolate: false,
    unstubEnvs: true,
    tags: [{ name: "long", description: "Left to `npm run test:slow`, so that `npm test` takes about 15 minutes" }],
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["{lib,cli,components,lab,scripts}/**/*.test.ts"], testTimeout: 60_000 },
      },
      // The same tests again, with every store that they make in PostgreSQL.
      {
        extends: true,
        test: {
          name: "postgres",
          include: ["lib/store/**/*.test.ts", "lib/*/verbs/*.test.ts"],
          // These spend their time on hashing and formatting, and ask nothing of the store that the others do not.
          exclude: ["lib/store/sqlite*.test.ts", "lib/*/verbs/{auth,adapter-log,export-*,journeys,receivers}.test.ts"],
          globalSetup: "test/support/store-server.ts",
          testTimeout: 60_000,
        },
      },
      // These share one lab and read its query log, so they take turns.
      { extends: true, test: { ...ON_A_LAB, name: "lab", include: ["test/*.test.ts"] } },
      // With the tools that `npm run test:deploy` or `test:slow` fetches.
      {
        extends: true,
        test: { ...ON_A_LAB, name: "deploy", include: ["test/deploy/*.test.ts"], globalSetup: "test/deploy/image.ts" },
      },
      // For a lab whose nodes are replicas. The others depend on the version, and run on each.
      {
        extends: true,
        test: {
          ...ON_A_LAB,
          name: "replicas",
          include: [
            "test/replicated/*.test.ts",
            "test/{clickhouse-versions,doctor-grants,changed-parts,kafka-engine,shared-reads}.test.ts",
          ],
        },
      },
    ],
  },
});
