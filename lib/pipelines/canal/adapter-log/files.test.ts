import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputError } from "@/lib/input/errors";
import type { AdapterLog } from "@/lib/model/adapter-log";
import { LineReader } from "./lines";
import { fileOf, INCIDENT, line, Lines, QUESTION, read, works } from "./log.fixture";
import { LOG_LIMITS, readLogs, type LogFile } from "./read-logs";
import { unpack } from "./unpack";

const SEEDED = { seed: 20261224, numRuns: 150 };

const meaning = ({ files, ...rest }: AdapterLog): object => ({ ...rest, entries: files.map(({ entries }) => entries) });
const eachLine = (change: (text: string, index: number) => string): string =>
  `${INCIDENT.trimEnd().split("\n").map(change).join("\n")}\n`;
const utf16 = (text: string): Buffer => Buffer.from(`\uFEFF${text}`, "utf16le");
const piped = (chunks: Iterable<Uint8Array>): LogFile => ({
  name: "-",
  size: null,
  stream: () => Readable.from(chunks),
});

function* pieces(bytes: Uint8Array, sizes: number[]): Generator<Uint8Array> {
  for (let at = 0, turn = 0; at < bytes.length; turn++)
    yield bytes.subarray(at, (at += sizes[turn % sizes.length] ?? 1));
}

test.each<[string, string | Uint8Array]>([
  ["CRLF", INCIDENT.replaceAll("\n", "\r\n")],
  ["CR", INCIDENT.replaceAll("\n", "\r")],
  ["no last line break", INCIDENT.trimEnd()],
  ["a byte order mark", `\uFEFF${INCIDENT}`],
  ["UTF-16", utf16(INCIDENT)],
  ["UTF-16, big end first", utf16(INCIDENT).swap16()],
  ["a chat's spaces and dashes", INCIDENT.replaceAll(" - ", " – ").replaceAll(" ", "\u00A0")],
  ["zeros at its start", "\0".repeat(100_000) + INCIDENT],
  ["a start inside a stack trace", `\tat a.B.c(B.java:1)\n${INCIDENT}`],
  ["grep's prefixes", eachLine((text, n) => `2026-12-24/adapter-2026-12-24-3.log.gz:${n + 1}:${text}\n--`)],
  ["docker's timestamps", eachLine((text) => `2026-12-25T11:00:00.123456789Z ${text}`)],
  [
    "compose's colours",
    eachLine((text) => `\u001B[36madapter-1  |\u001B[0m ${text.replace("ERROR", "\u001B[31m$&\u001B[m")}`),
  ],
  ["journald's prefixes", eachLine((text) => `Dec 24 09:00:00 host java[812]: ${text}`)],
  [
    "docker's JSON",
    eachLine((text) => JSON.stringify({ log: `${text}\n`, stream: "stdout" }).replaceAll(">", "\\u003e")),
  ],
  ["gzip", gzipSync(INCIDENT)],
  ["gzip of UTF-16", gzipSync(utf16(INCIDENT))],
  [
    "several gzip members",
    Buffer.concat([INCIDENT.slice(0, 999), "", INCIDENT.slice(999)].map((part) => gzipSync(part))),
  ],
  ["gzip padded with zeros", Buffer.concat([gzipSync(INCIDENT), Buffer.alloc(200_000)])],
])("a log with %s reads like the clean one", async (_, content) => {
  const log = await read(content);
  expect(meaning(log)).toEqual(meaning(await read(INCIDENT)));
  expect(log.files[0]?.partial).toBe(false);
});

test("a gzip member may end exactly where a block does", async () => {
  const stored = (text: string): Buffer => gzipSync(text, { level: 0 });
  const padded = (length: number): Buffer => stored(INCIDENT.padEnd(length, "\n"));
  const first = padded(65_000 + 65_536 - padded(65_000).length);
  expect(first).toHaveLength(65_536);
  expect((await read(Buffer.concat([first, stored(INCIDENT)]))).events.acknowledged?.during).toBe(6);
});

test("a gzip that is cut off gives its whole lines, and is marked", async () => {
  const packed = gzipSync(INCIDENT, { level: 0 });
  const log = await read(packed.subarray(0, packed.lastIndexOf("Error sync but ACK!")));
  expect(log).toMatchObject({
    files: [{ partial: true }],
    events: { acknowledged: { during: 2 }, failure: { during: 4 } },
  });
});

test("a gzip that is damaged further on gives what came before, and is marked", async () => {
  const sound = gzipSync(INCIDENT.repeat(40), { level: 0 });
  const log = await read(Buffer.concat([sound, Buffer.from([0x1f, 0x8b]), Buffer.alloc(200_000, 7)]));
  expect(log).toMatchObject({ files: [{ partial: true }], causes: [{ field: "studentJson" }] });
});

test("cancelling in the middle of a gzip is passed on as it is", async () => {
  const reason = AbortSignal.abort().reason as Error;
  async function* cancelled(): AsyncGenerator<Buffer> {
    yield gzipSync(INCIDENT.repeat(400), { level: 0 }).subarray(0, 70_000);
    await Promise.reject(reason);
  }
  await expect(unpack(cancelled(), () => undefined)).rejects.toBe(reason);
});

test("a huge line is known by its two ends", async () => {
  const huge = (lines: Lines): string => lines.message("09:10:00", { title: "x".repeat(5_000_000) });
  const log = await read(huge(new Lines("users", "works")) + INCIDENT);
  expect(log).toMatchObject({ otherDestinations: ["users"], events: { acknowledged: { during: 3 } } });
});

test.each<[string | Uint8Array, RegExp]>([
  ["", /adapter\.log is empty/],
  [gzipSync(""), /is empty/],
  ["id,title\n1,a\n", /is not a canal-adapter log/],
  [Buffer.from(INCIDENT, "utf16le"), /UTF-16 with a byte order mark/],
  [works.givesUp("25:00:00"), /is not a canal-adapter log/],
  [
    line("09:00:00", "main", "INFO", "c.a.o.canal.deployer.CanalLauncher", "started"),
    /no line of it is canal-adapter's/,
  ],
  [gzipSync(INCIDENT).subarray(0, 20), /damaged or cut off/],
  ["PK\u0003\u0004rest", /is a zip archive/],
])("what is no adapter log is refused: %#", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

describe("past a limit", () => {
  function* forEver(first: Uint8Array, chunk: Uint8Array): Generator<Uint8Array> {
    yield first;
    for (;;) yield chunk;
  }
  const endless = (text: string, pack: (text: string) => Buffer = (plain) => Buffer.from(plain)): LogFile =>
    piped(forEver(pack(INCIDENT), pack(text.repeat(10_000))));

  test.each([
    ["a pipe", endless("x"), { fileBytes: 500_000 }, /Standard input is over 500,000 bytes/],
    ["a gzip", endless("x", gzipSync), { unpackedBytes: 500_000 }, /past 500,000 bytes, unpacked/],
    [
      "a gzip that is packed too tightly",
      endless("x".repeat(100), gzipSync),
      { tightBytes: 500_000 },
      /over 200 times its size/,
    ],
    ["short lines", endless("x\n"), { lines: 50_000 }, /past 50,000 lines/],
    ["another kind of file", piped(forEver(Buffer.from("id\n"), Buffer.from("1\n".repeat(10_000)))), {}, /not a canal/],
  ])("%s without end is refused", async (_, file, limits, message) => {
    await expect(readLogs([file], QUESTION, { ...LOG_LIMITS, ...limits })).rejects.toThrow(message);
  });

  test("no file is opened if one is too large, or there are too many", async () => {
    const unopened = (size: number): LogFile => ({ name: "a.log", size, stream: () => expect.unreachable() });
    await expect(readLogs([unopened(1), unopened(2 ** 30 + 1)], QUESTION)).rejects.toThrow(/a\.log is over 1 GiB/);
    await expect(
      readLogs(
        Array.from({ length: 21 }, () => unopened(1)),
        QUESTION,
      ),
    ).rejects.toThrow(/more than 20 logs/);
  });

  test("a log that repeats itself is not packed too tightly", async () => {
    const packed = gzipSync(INCIDENT.repeat(1000));
    const log = await readLogs([fileOf(packed)], QUESTION, { ...LOG_LIMITS, tightBytes: 500_000 });
    expect(log.events.acknowledged?.during).toBe(3000);
  });

  test("the files share what they may unpack to", async () => {
    const limits = { ...LOG_LIMITS, unpackedBytes: Buffer.byteLength(INCIDENT) };
    await expect(readLogs([fileOf(INCIDENT)], QUESTION, limits)).resolves.toBeDefined();
    await expect(readLogs([fileOf(INCIDENT), fileOf("x", "b.log")], QUESTION, limits)).rejects.toThrow(/b\.log takes/);
  });
});

describe("however the bytes arrive", () => {
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 70_000 })), {
    minLength: 1,
  });

  test("the lines are the same, and none is long", () => {
    const part = fc.oneof(
      fc.constantFrom("\n", "\r\n", "\r", "作品", "😀"),
      fc.integer({ min: 1, max: 6000 }).map((length) => "0123456".repeat(length).slice(0, length)),
    );
    fc.assert(
      fc.property(fc.array(part), fc.constantFrom("utf8", "utf16le"), sizes, (parts, encoding, cuts) => {
        const text = `ab${parts.join("")}`;
        const found: string[] = [];
        const reader = new LineReader((each) => found.push(each));
        reader.push(Buffer.from("\uFEFF", encoding));
        for (const piece of pieces(Buffer.from(text, encoding), cuts)) reader.push(piece);
        reader.end();
        const lines = text.split(/[\r\n]/).filter(Boolean);
        expect(found).toEqual(
          lines.map((each) => (each.length > 5123 ? `${each.slice(0, 4096)} … ${each.slice(-1024)}` : each)),
        );
      }),
      SEEDED,
    );
  });

  test("the summary or the refusal is the same, also of a file that is cut or damaged", async () => {
    const users = new Lines("users");
    const stories = [INCIDENT, works.lostBatch("10:30:00"), users.lostBatch("09:10:00"), works.start("09:20:00")];
    const story = fc.oneof(
      fc.constantFrom(...stories, works.message("09:00:00", { a: "作".repeat(30_000) })),
      fc.string(),
    );
    const pack = fc.constantFrom<(text: string) => Buffer>(
      (text) => Buffer.from(text),
      utf16,
      (text) => gzipSync(text),
      (text) => gzipSync(text, { level: 0 }),
    );
    const harm = fc.record({ kind: fc.constantFrom("none", "cut", "flip"), at: fc.nat() });
    const outcome = (chunks: Iterable<Uint8Array>): Promise<unknown> =>
      readLogs([piped(chunks)], QUESTION).catch((error: unknown) => {
        if (error instanceof InputError) return error.message;
        throw error;
      });
    await fc.assert(
      fc.asyncProperty(
        fc.array(story, { minLength: 1 }),
        pack,
        harm,
        sizes,
        async (parts, packed, { kind, at }, cuts) => {
          const whole = packed(`${parts.join("")}\n`);
          const place = at % whole.length;
          if (kind === "flip") whole[place] = ~(whole[place] ?? 0);
          const bytes = kind === "cut" ? whole.subarray(0, place) : whole;
          expect(await outcome(pieces(bytes, [...cuts, 500]))).toEqual(await outcome([bytes]));
        },
      ),
      SEEDED,
    );
  });
});
