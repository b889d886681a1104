import net from "node:net";
import { StepError } from "./commands.js";

const FIRST_PORT = 3000;

function isFree(port) {
  return new Promise((resolve) => {
    const probe = net.createServer();
    probe.once("error", () => resolve(false));
    probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(true)));
  });
}

/** The port that was asked for, which must be free, or else the first free one from 3000. */
export async function choosePort(asked) {
  if (asked) {
    if (!/^\d+$/.test(asked) || Number(asked) > 65_535) throw new StepError(`"${asked}" is not a port.`, 2);
    if (!(await isFree(Number(asked)))) throw new StepError(`Port ${asked} is in use. Choose another with --port.`, 2);
    return asked;
  }
  for (let port = FIRST_PORT; port < FIRST_PORT + 100; port++) {
    if (await isFree(port)) return String(port);
  }
  return "0";
}
