import fs from "node:fs";
import path from "node:path";
import { withLab } from "@/lab";
import { waitFor } from "@/lab/wait";
import type { Incident } from "./incident";

/** Puts a number where the lab's bad order has words. */
export function mendSavedRecords(folder: string): void {
  for (const file of fs
    .readdirSync(folder)
    .filter((name) => name.startsWith("replay-"))
    .map((name) => path.join(folder, name))) {
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace('"2 boxes"', "2"));
  }
}

/** Until the connector has committed all that the topic holds. */
export function untilConsumed({ names: { topic, group } }: Incident): Promise<void> {
  return withLab(async ({ admin }) => {
    await waitFor("the replay to be committed", async () => {
      const ends = await admin.fetchTopicOffsets(topic);
      const [committed] = await admin.fetchOffsets({ groupId: group, topics: [topic] });
      return ends.every(({ partition, high }) =>
        committed?.partitions.some((commit) => commit.partition === partition && commit.offset === high),
      );
    });
  });
}

export function changeConnector({ names }: Incident, changes: Record<string, string>): Promise<void> {
  return withLab(async ({ connect }) => {
    const config = await connect.request<Record<string, string>>("GET", `/connectors/${names.connector}/config`);
    await connect.configure(names.connector, { ...config, ...changes });
    await waitFor("the task to run with the new config", async () => {
      const route = `/connectors/${names.connector}/tasks`;
      const [task] = (await connect.request<{ config: Record<string, string> }[]>("GET", route)) ?? [];
      const taken = Object.entries(changes).every(([key, value]) => task?.config[key] === value);
      return taken && (await connect.status(names.connector))?.tasks[0]?.state === "RUNNING";
    });
  });
}
