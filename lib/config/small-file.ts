import fs from "node:fs";

const MOST_FILE_BYTES = 2 ** 20;

/** The bytes of a file that the config names, or why they cannot be had. The problem never repeats the path. */
export function readSmallFile(file: string): { bytes: Buffer } | { problem: string } {
  let descriptor: number | undefined;
  try {
    // Without O_NONBLOCK, opening a pipe that nobody writes to would wait for ever.
    descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const stats = fs.fstatSync(descriptor);
    if (stats.isDirectory()) return { problem: "is a folder. Name the file in it." };
    if (!stats.isFile()) return { problem: "is a pipe or a device. Name an ordinary file." };
    if (stats.size > MOST_FILE_BYTES) return { problem: "is over 1 MB. Check that it is the right file." };
    return { bytes: fs.readFileSync(descriptor) };
  } catch (error) {
    return { problem: whyUnreadable((error as NodeJS.ErrnoException).code) };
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
