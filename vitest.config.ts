import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { "@": import.meta.dirname } },
  test: {
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["{lib,cli,components,lab,scripts}/**/*.test.ts"], testTimeout: 60_000 },
      },
      // These share one lab and read its query log, so they take turns.
      {
        extends: true,
        test: {
          name: "lab",
          include: ["test/**/*.test.ts"],
          fileParallelism: false,
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
