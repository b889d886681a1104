import { eventTimeMs } from "@/lib/kafka/identity/event-time";

/** A line with a time, and what the lines under it add. */
export interface Entry {
  atMs: number;
  thread: string;
  level: string;
  logger: string;
  message: string;
  /** From the line under a `DML:` entry. */
  indexes: string[] | null;
  /** The innermost exception of its stack trace. */
  exception: string | null;
  /** The stack trace passes through the check that sends a bulk once it is full. */
  sentWhenFull: boolean;
  /** The lines under it that are actions of a bulk request. */
  actionLines: number;
}

const TIME = String.raw`(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:[0-5]\d)[.,](\d{3})`;
const LEVEL = "(TRACE|DEBUG|INFO|WARN|ERROR)";
/** The adapter's logback.xml, and Spring Boot's own layout, which versions up to 1.1.3 used. */
const LOGBACK = String.raw`\[(.{1,120}?)\] +${LEVEL} +(\S+) +[-–—] ?`;
const SPRING = String.raw`${LEVEL} +\d+ --- \[ *(.{1,120}?)\] (\S+) *: ?`;
// Not anchored: grep, docker and journald each put something of their own before a line.
const HEADER = new RegExp(`${TIME} +(?:${LOGBACK}|${SPRING})`);
const LONGEST_HEADER = 700;

const COLOUR = new RegExp(String.raw`${String.fromCharCode(27)}\[[\d;]*[mK]`, "g");
const NO_BREAK_SPACE = "\u00A0";
const DOCKER_JSON = /^\uFEFF?\{"log":"/;
const EXCEPTION = /(?:^|[\s:|-])((?:[a-z]\w*\.)+[A-Z]\w*(?:Exception|Error)(?:: .*)?)$/;
const BULK_ACTION = /\{"(?:index|create|update|delete)":\{"_/;
const AFFECTED = "Affected indexes:";

/** The line inside one of docker's json-file log, which may have lost its middle. */
function unwrapped(line: string): string {
  if (!DOCKER_JSON.test(line)) return line;
  const inner = line.replace(DOCKER_JSON, "").replace(/(?:\\r)?(?:\\n)?","stream":"\w+".*$/, "");
  return inner.replace(/\\(?:u([\da-f]{4})|(.))/g, (_, hex?: string, plain?: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : plain === "t" ? "\t" : (plain ?? ""),
  );
}

/** Groups lines into entries. Lines before the first entry belong to none. */
export class EntryReader {
  #entry: Entry | null = null;

  constructor(
    private readonly timezone: string,
    private readonly entries: { add(entry: Entry): void },
  ) {}

  get started(): boolean {
    return this.#entry !== null;
  }

  push(saved: string): void {
    const line = unwrapped(saved).replace(COLOUR, "").replaceAll(NO_BREAK_SPACE, " ");
    const next = entryAt(line, this.timezone);
    if (next) {
      this.end();
      this.#entry = next;
    } else if (this.#entry) {
      extend(this.#entry, line);
    }
  }

  end(): void {
    if (this.#entry) this.entries.add(this.#entry);
    this.#entry = null;
  }
}

/** An hour that a clock change repeats is read as its first pass. */
function entryAt(line: string, timezone: string): Entry | null {
  const found = HEADER.exec(line.slice(0, LONGEST_HEADER));
  if (!found) return null;
  const [header, second, millisecond] = found;
  const atMs = eventTimeMs(`${second}.${millisecond}`, timezone);
  if (atMs === null) return null;
  return {
    atMs,
    thread: found[3] ?? found[7] ?? "",
    level: found[4] ?? found[6] ?? "",
    logger: found[5] ?? found[8] ?? "",
    message: line.slice(found.index + header.length).trim(),
    indexes: null,
    exception: null,
    sentWhenFull: false,
    actionLines: 0,
  };
}

function extend(entry: Entry, line: string): void {
  if (entry.level !== "ERROR") {
    const at = line.indexOf(AFFECTED);
    if (at >= 0) entry.indexes = line.slice(at + AFFECTED.length).match(/\S+/g);
    else if (BULK_ACTION.test(line)) entry.actionLines++;
  } else if (line.includes("Template.commitBulk(")) {
    entry.sentWhenFull = true;
  } else if (entry.exception === null || line.includes("Caused by: ")) {
    entry.exception = EXCEPTION.exec(line.slice(0, LONGEST_HEADER).trimEnd())?.[1] ?? entry.exception;
  }
}
