import { expect, test } from "vitest";
import { topicSettingsOf } from "./topic-settings";

const RETENTION = { "cleanup.policy": "delete", "retention.ms": "1000", "retention.bytes": "-1" };
const WEAK = { ...RETENTION, "min.insync.replicas": "1", "unclean.leader.election.enable": "true" };
const KEPT = { retentionMs: 1000, retentionBytes: null, compacted: false };

const settingsOf = (reported: Record<string, string | null>, clusterId: string | null = null) =>
  topicSettingsOf("orders", new Map(Object.entries(reported)), clusterId);

test("Kafka's settings for replication are taken as reported, and never assumed", () => {
  expect(settingsOf(WEAK)).toEqual({ ...KEPT, minInSync: 1, uncleanElection: true });
  expect(settingsOf(RETENTION)).toEqual(KEPT);
  expect(settingsOf({ ...RETENTION, "min.insync.replicas": null })).toEqual(KEPT);
});

test("Redpanda goes by neither of them, whatever it reports", () => {
  expect(settingsOf(WEAK, "redpanda.0b1c")).toEqual(KEPT);
});

test("a limit that is not reported is not taken for no limit", () => {
  expect(settingsOf({ ...RETENTION, "retention.bytes": null }).retentionBytes).toBeUndefined();
  expect(() => settingsOf({ ...RETENTION, "retention.ms": "" })).toThrow("did not report `retention.ms`");
  expect(() => settingsOf({ "retention.ms": "1000" })).toThrow("did not report `cleanup.policy`");
});

test("a topic that is only compacted needs no limits", () => {
  expect(settingsOf({ "cleanup.policy": "compact" })).toEqual({ ...KEPT, retentionMs: null, compacted: true });
});
