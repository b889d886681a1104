import fs from "node:fs";
import { InputError } from "@/lib/input/errors";

const MOST_FILE_BYTES = 2 ** 20;

/** The bytes of a file that the config names. A refusal calls it `name`, and never repeats the path. */
export function readSmallFile(file: string, name: string): Buffer {
  let descriptor: number | undefined;
  try {
    // Without O_NONBLOCK, opening a pipe that nobody writes to would wait for ever.
    descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const stats = fs.fstatSync(descriptor);
    if (stats.isDirectory()) throw new InputError(`${name} is a folder. Name the file in it.`);
    if (!stats.isFile()) throw new InputError(`${name} is a pipe or a device. Name an ordinary file.`);
    if (stats.size > MOST_FILE_BYTES) throw new InputError(`${name} is over 1 MB. Check that it is the right file.`);
    return fs.readFileSync(descriptor);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${name} ${whyUnreadable((error as NodeJS.ErrnoException).code)}`);
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

function whyUnreadable(code = "unknown error"): string {
  if (["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(code)) {
    return "does not exist. Check the path: a relative one starts at the config file's folder.";
  }
  if (code === "EACCES" || code === "EPERM") return "may not be read. Let the user that runs Rowtrace read it.";
  return `cannot be read (${code}). Check its path and permissions.`;
}
