import { fileURLToPath } from "node:url";

/** A file or folder that ships with Rowtrace. This code runs as dist/cli.cjs, as deep in the package as its source is. */
export const inPackage = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));
