// @module-tag long
import { expect, test } from "vitest";
import { refuseOneBatch } from "@/lab/harness/refused-batch";
import { awkwardIncident, WRITTEN_REFS } from "./support/awkward-pipeline";
import { Bench } from "./support/bench";
import { countsOf, evidenceTitled, placesIn, placesOf, runOn } from "./support/run";

const CONNECTIONS_ONLY = { kafka: { connection: "events" }, sink: { connection: "warehouse" } };

const bench = new Bench({ oneNode: true });

test("the topic, group, dead-letter topic and mapped table are found from the connector", async () => {
  const connector = { "consumer.override.group.id": `own-group-${Date.now()}` };
  const pipeline = await bench.pipeline("discovery", { deadLetters: true, connector });
  pipeline.names.group = connector["consumer.override.group.id"];
  const { window, batch } = await refuseOneBatch(pipeline);

  const run = await runOn({ pipeline, window }, { pipeline: CONNECTIONS_ONLY });

  expect(countsOf(run)).toEqual({ total: 11, present: 8, deadLettered: 3 });
  expect(placesIn(run, "deadLettered")).toEqual(placesOf(batch));
  expect(run.ranges.map(({ topic }) => topic)).toEqual([pipeline.names.topic]);
  expect(evidenceTitled(run, "Committed offsets").text).toContain(pipeline.names.group);
});

test("with no map, the table is the one named after the topic", async () => {
  const incident = await awkwardIncident(bench);

  const run = await runOn(incident, { pipeline: CONNECTIONS_ONLY });

  expect(countsOf(run)).toEqual({ total: WRITTEN_REFS.length + 3, present: WRITTEN_REFS.length, lost: 3 });
  expect(placesIn(run, "lost")).toEqual(placesOf(incident.batch));
});
