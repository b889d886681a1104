import path from "node:path";
import { fileURLToPath } from "node:url";

export const LAB_SOURCE_DIR: string = path.dirname(fileURLToPath(import.meta.url));
export const PROJECT_DIR: string = path.dirname(LAB_SOURCE_DIR);

/** A path inside the lab's state directory. LAB_DIR is read on each call, so a test can switch labs. */
export function labPath(...segments: string[]): string {
  const configured = process.env.LAB_DIR ?? "";
  return path.resolve(configured === "" ? path.join(PROJECT_DIR, ".lab") : configured, ...segments);
}

/** Where one server keeps its config, data, log and process id. */
export function servicePath(service: string, ...segments: string[]): string {
  return labPath("services", service, ...segments);
}
