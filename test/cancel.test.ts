import { beforeAll, expect, test } from "vitest";
import { EXIT } from "@/cli/process";
import { orders, type Pipeline, type TimeWindow } from "@/lab";
import { waitFor } from "@/lab/wait";
import { Bench } from "./support/bench";
import { configFor, type ConfigChanges } from "./support/config";
import { Installation } from "./support/installation";
import { hangingServer } from "./support/listener";
import { runOn } from "./support/run";

// Longer than a test may take, so that only cancelling can end the call.
const PATIENT = { limits: { callTimeout: "1h", runTimeout: "1h" } };

const bench = new Bench();
let subject: { pipeline: Pipeline; window: TimeWindow };

beforeAll(async () => {
  const pipeline = await bench.pipeline("cancel");
  const from = new Date().toISOString();
  await pipeline.deliver(orders(8));
  subject = { pipeline, window: { from, to: new Date().toISOString() } };
});

test.each<[string, (address: string) => ConfigChanges]>([
  ["Connect", (address) => ({ connect: { url: `http://${address}` } })],
  ["Kafka", (address) => ({ brokers: [address] })],
  ["ClickHouse", (address) => ({ clickhouse: { url: `http://${address}` } })],
])("cancelling ends a run that waits for %s, and hangs up", async (_source, pointAt) => {
  const { address, sockets } = await hangingServer();
  const cancel = new AbortController();
  const running = runOn(subject, { ...pointAt(address), pipeline: PATIENT, signal: cancel.signal });
  const waiting = await waitFor("a request", () => [...sockets].find(({ bytesRead }) => bytesRead > 0));

  cancel.abort(new Error("cancelled by the test"));

  await expect(running).rejects.toThrow("cancelled by the test");
  await expect.poll(() => waiting.destroyed, { timeout: 10_000 }).toBe(true);
});

test("no step starts after a run is cancelled", async () => {
  const cancel = new AbortController();
  const steps: number[] = [];
  const running = runOn(subject, {
    signal: cancel.signal,
    onProgress: ({ stepsDone }) => {
      steps.push(stepsDone);
      if (stepsDone === 2) cancel.abort(new Error("cancelled by the test"));
    },
  });

  await expect(running).rejects.toThrow("cancelled by the test");
  expect(steps).toEqual([0, 1, 2]);
});

test("Ctrl-C ends the command with no result", async () => {
  const { address, sockets } = await hangingServer();
  const installation = new Installation(configFor(subject.pipeline, { brokers: [address], pipeline: PATIENT }));
  const command = installation.investigate(subject.window, "--json");
  await waitFor("the run to reach Kafka", () => {
    if (command.process.exitCode !== null) throw new Error(command.output.stderr);
    return sockets.size > 0;
  });

  command.process.kill("SIGINT");

  expect(await command.exitCode).toBe(EXIT.cancelled);
  expect(command.output.stdout).toBe("");
  expect(command.output.stderr).toContain("cancelled");
});
