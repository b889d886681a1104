import { createHook } from "node:async_hooks";
import { once } from "node:events";
import net from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import type { Gap } from "@/lib/model/observed";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import { answered, openKafka } from "./support/kafka-reader";
import { tapKafka } from "./support/kafka-tap";
import { hangingServer, listen } from "./support/listener";

// This file must not load the lab's Kafka client, which mends kafkajs's timer too and would hide a broken patch.

const ABSENT_TOPIC = "no-such-topic";

const handles = (): string[] => process.getActiveResourcesInfo().filter((kind) => kind === "TCPSocketWrap");

/** The timers that are armed from inside kafkajs from now on, and those of them that are still armed. */
function watchKafkajsTimers(): { armed: () => number; live: Set<number>; stop: () => void } {
  const live = new Set<number>();
  let armed = 0;
  const hook = createHook({
    init(id, type) {
      if (type !== "Timeout" || !new Error().stack?.includes("kafkajs")) return;
      armed++;
      live.add(id);
    },
    destroy: (id) => live.delete(id),
  }).enable();
  return { armed: () => armed, live, stop: () => hook.disable() };
}

test("an idle connection keeps no timer going", async ({ onTestFinished }) => {
  const tap = await tapKafka();
  const timers = watchKafkajsTimers();
  onTestFinished(timers.stop);

  await answered(openKafka([tap.address]).topic(ABSENT_TOPIC).layout());
  await nextTurn();

  // The time limit on connecting shows that the watch sees kafkajs's timers.
  expect(timers.armed()).toBeGreaterThan(0);
  expect(tap.sockets.size).toBe(1);
  await expect.poll(() => timers.live.size).toBe(0);
});

test("closing leaves no socket or timer, even with a broker that never answered", async ({ onTestFinished }) => {
  const [tap, silent] = [await tapKafka(), await hangingServer()];
  await expect.poll(handles).toEqual([]);
  const timers = watchKafkajsTimers();
  onTestFinished(timers.stop);
  const kafka = openKafka([silent.address, tap.address]);
  await answered(kafka.topic(ABSENT_TOPIC).layout());
  expect([tap.sockets.size, silent.sockets.size]).toEqual([1, 1]);

  kafka.close();

  await expect.poll(handles).toEqual([]);
  await expect.poll(() => timers.live.size).toBe(0);
  expect((await kafka.topic(ABSENT_TOPIC).layout()).ok).toBe(false);
  expect(handles()).toEqual([]);
});

test("a read is repeated on a new socket when the broker has dropped the old one", async () => {
  const tap = await tapKafka();
  const topic = openKafka([tap.address]).topic(ABSENT_TOPIC);
  await answered(topic.layout());

  for (const socket of tap.sockets) socket.destroy();

  expect(await answered(topic.layout())).toMatchObject({ exists: false });
});

test.each([
  ["answers in HTTP", Buffer.from("HTTP/1.1 400 Bad Request\r\n\r\n"), "answered in HTTP", "a broker's listener"],
  ["answers with a TLS alert", Buffer.from("15030300020250", "hex"), "expects TLS", "`tls: true`"],
  ["announces a negative length", Buffer.from("ffffffff00000000", "hex"), "another protocol", "a broker's listener"],
  [
    "sends an answer that is cut short",
    Buffer.from("0000000400000000", "hex"),
    "another protocol",
    "a broker's listener",
  ],
  ["hangs up", null, "closed the connection", "If that port expects TLS"],
])("a port that %s gives a remedy at once", async (_name, answer, cause, fix) => {
  const serve = (socket: net.Socket) => socket.on("data", () => (answer ? socket.write(answer) : socket.end()));
  const { address } = await listen(net.createServer(serve));

  const layout = (await openKafka([address]).topic(ABSENT_TOPIC).layout()) as Gap;

  // Running into the time limit would give another remedy.
  expect(layout.remedy).toContain(fix);
  expect(layout.reason).toContain(`Kafka at ${address}`);
  expect(layout.reason).toContain(cause);
});

test("a port that takes the connection and stays silent is not blamed on a slow broker", async ({ onTestFinished }) => {
  const server = net.createServer();
  const { address } = await listen(server);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const layout = openKafka([address]).topic(ABSENT_TOPIC).layout();
  const [socket] = (await once(server, "connection")) as [net.Socket];
  await once(socket, "data");

  await vi.advanceTimersByTimeAsync(DEFAULT_LIMITS.callTimeoutMs - 1000);

  expect(((await layout) as Gap).remedy).toContain("is a broker's listener");
});
