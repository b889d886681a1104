import fs from "node:fs";
import path from "node:path";
import { ServiceError } from "@/lib/service/errors";

const exists = (file: string): ServiceError =>
  new ServiceError("invalid", `${file} exists already. Add --force to replace it, or name another file with --output.`);

function cannotWrite(file: string, error: unknown): ServiceError {
  const { code = "unknown error" } = error as NodeJS.ErrnoException;
  const why = code === "ENOENT" ? "its folder does not exist" : code;
  return new ServiceError(
    "invalid",
    `Cannot write ${file}: ${why}. Name another file with --output, or - to print it.`,
  );
}

/** Refuses before anything is asked or read. */
export function checkOutput(file: string, force: boolean): void {
  let found: fs.Stats | undefined;
  try {
    found = fs.lstatSync(file, { throwIfNoEntry: false });
    fs.accessSync(path.dirname(file), fs.constants.W_OK);
  } catch (error) {
    throw cannotWrite(file, error);
  }
  if (found && fs.statSync(file, { throwIfNoEntry: false })?.isFile() !== true) {
    throw new ServiceError("invalid", `${file} is not a file. Name one with --output, or - to print the config.`);
  }
  if (found && !force) throw exists(file);
}

/** A file that is replaced stays whole until the new one is, and keeps its permissions and the links to it. */
export function writeOutput(file: string, text: string, force: boolean): void {
  try {
    if (!force || !fs.existsSync(file)) {
      fs.writeFileSync(file, text, { flag: "wx" });
      return;
    }
    const target = fs.realpathSync(file);
    const draft = `${target}.${process.pid}.tmp`;
    try {
      fs.writeFileSync(draft, text, { flag: "wx", mode: fs.statSync(target).mode });
      fs.renameSync(draft, target);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "EEXIST" ? exists(file) : cannotWrite(file, error);
  }
}
