import { Console } from "node:console";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { TOKEN_PREFIX } from "@/lib/model/sign-in";
import { SHARE_PREFIX } from "@/lib/store/grants";
import { newSecret } from "@/lib/store/ids";
import { hideSecretsIn, logConsoleTo, openLog, parseLogLevel } from "./log";

function logged(level: "info" | "silent", act: (log: ReturnType<typeof openLog>) => void): Record<string, unknown>[] {
  const lines: string[] = [];
  act(openLog(level, { write: (line) => lines.push(line) }));
  return lines.map((line) => JSON.parse(line) as Record<string, unknown>);
}

test("a line is JSON, with no link's secret and nothing that a driver hung on its error", () => {
  const err = Object.assign(new Error("Refused at /s/rts0123456789abcdef0123"), { code: "28P01", password: "PLANTED" });
  const lines = logged("info", (log) => {
    log.debug({ event: "run.start" }, "Below the level.");
    log.error({ event: "prune.failed", err }, "Two\nlines.");
  });
  expect(lines).toMatchObject([
    {
      level: "error",
      event: "prune.failed",
      msg: "Two\nlines.",
      err: { code: "28P01", message: "Refused at /s/rts[hidden]" },
    },
  ]);
  expect(JSON.stringify(lines)).not.toMatch(/PLANTED|0123456789abcdef/);
});

test("what Next prints becomes a line of the log", () => {
  const print = (log: ReturnType<typeof openLog>): void => {
    const restore = logConsoleTo(log);
    console.error("\u001b[31m⨯\u001b[39m", new TypeError("Broken."));
    restore();
  };
  expect(logged("info", print)).toMatchObject([
    { event: "server.error", msg: "⨯ Broken.", err: { type: "TypeError" } },
  ]);
  expect(logged("silent", print)).toEqual([]);
});

test("a level is read in either case, and a wrong one lists the right ones", () => {
  expect(parseLogLevel("WARN")).toBe("warn");
  expect(() => parseLogLevel("loud")).toThrow("--log-level must be one of debug, info, warn, error, silent.");
});

test("links and tokens are hidden in errors and in bytes, also when cut short", () => {
  const stream = new PassThrough();
  hideSecretsIn(stream);
  const [link, token] = [newSecret(SHARE_PREFIX), newSecret(TOKEN_PREFIX)];
  new Console(stream).error(Object.assign(new Error(`Cannot render /s/${link}/runs`), { url: link.slice(0, 30) }));
  stream.write(Buffer.from(`Bearer ${token} für parts`));
  const printed = String(stream.read());
  expect(printed).toContain("Cannot render /s/rts[hidden]/runs");
  expect(printed).toContain("Bearer rta[hidden] für parts");
  expect(printed).not.toContain(link.slice(3, 15));
});
