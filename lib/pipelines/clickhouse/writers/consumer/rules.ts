import { lagOf } from "@/lib/core/consumer-position";
import { code, countOf, offsetsPhrase } from "@/lib/core/phrases";
import type { Rule } from "@/lib/core/stage";
import { notRunning } from "@/lib/kafka/offsets/rules";
import { sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { forRecords } from "@/lib/pipelines/clickhouse/for-records";
import { listed, plural } from "@/lib/wording/count";
import { deadLetterRules } from "../../dead-letters/rules";
import { describeLoss, MEND_AND_REPLAY, passedOver, unconfirmed } from "../passed-over";
import type { Writer } from "../writer";

const dropped: Rule = {
  id: "consumer.dropped",
  meaning:
    "The group committed past records that have no row and no dead letter. It cannot see the config as it was, or a dead-letter topic that nobody named.",
  mendFirst: true,
  cause: "The loader skipped some records and carried on.",
  check: forRecords(passedOver, (lost, investigated) => {
    const { detail, evidence } = describeLoss(investigated, lost);
    const stray = valueOf(investigated.facts.strayKafkaTable);
    if (stray)
      return {
        effect: "failing",
        label: `Dropped ${countOf(lost)}`,
        summary: `${code(stray)} went past ${countOf(lost)}, and no view leads from it to the table`,
        detail: `They are ${offsetsPhrase(lost)}. The view was dropped or is detached, or Rowtrace may not see it.`,
        nextStep:
          "Restore the view, and fill the table from one that has the rows. A replay would give the other views the records twice.",
        evidence: [...investigated.facts.strayKafkaTable.evidence, ...evidence],
      };
    const unseen =
      investigated.facts.target.dlq === null
        ? " If the consumer has a dead-letter topic, name it in `consumer.dlq`: they may be there."
        : "";
    const untried = lost.every(({ attempt }) => !attempt);
    const calm = lagOf(investigated.facts) === 0 ? " The group has no lag, so nothing else shows it." : "";
    const how = untried
      ? " A consumer that commits before it writes, as with `enable.auto.commit`, loses what it holds when it dies. One that swallows a failed write looks the same."
      : "";
    return {
      effect: "failing",
      label: `Dropped ${countOf(lost)}`,
      summary: `The consumer went past ${countOf(lost)} without writing them`,
      detail: detail + calm + how + unseen,
      nextStep: `Make the consumer commit only what it has written or dead-lettered. ${untried ? "Then replay exactly these offsets." : MEND_AND_REPLAY}`,
      evidence,
    };
  }),
};

const maybeFiltered: Rule = {
  id: "consumer.maybe-filtered",
  meaning: "Records with no row lie among written ones, and share a header or a value that none of those has.",
  check: forRecords("maybe-filtered", (segments, { facts: { filterSigns, rows } }) => ({
    effect: "unknown",
    label: "May filter records",
    summary: `The consumer left out ${countOf(segments)} of one kind`,
    detail: `By ${listed((valueOf(filterSigns)?.names ?? []).map(code), 3)}, they differ from every record that has a row. They are ${offsetsPhrase(segments)}.`,
    nextStep: "If that is meant, name them in the pipeline's `skips`. Otherwise the consumer loses every such record.",
    evidence: rows.evidence,
  })),
};

const repeated: Rule = {
  id: "consumer.repeated",
  meaning:
    "Ids have more rows than records, and no logged insert names their offsets. It cannot tell a batch that was read again from a replay, or from a second writer.",
  explains: "wrong-rows",
  cause: "The loader stored some records a second time.",
  check: ({ segments, facts }) => {
    // Where the logs confirm the batch, the insert and partition stages know better where the copies came from.
    const twice = segments.filter(({ duplicates, logged }) => duplicates > 0 && !logged);
    if (twice.length === 0) return null;
    const surplus = sumOf(twice, ({ duplicates }) => duplicates);
    return {
      effect: "failing",
      certainty: "inferred",
      label: `Repeated ${countOf(twice)}`,
      summary: `The consumer wrote ${countOf(twice)} more than once`,
      detail: `The table has ${plural(surplus, "duplicate row")} from ${offsetsPhrase(twice)}. A consumer that dies or loses its partitions after it writes and before it commits reads that batch again.`,
      nextStep:
        "Do not replay them, and delete the surplus rows. Keep committing after the write, and make a repeat harmless with `insert_deduplication_token` or a ReplacingMergeTree.",
      evidence: evidenceOf(facts.rows, facts.commits),
    };
  },
};

export const consumerStage: Writer["stage"] = {
  id: "consumer",
  rules: [notRunning, dropped, maybeFiltered, repeated, ...deadLetterRules("consumer"), unconfirmed("consumer")],
  readings: ({ facts }) => [facts.group, facts.deadLetters],
  describe: ({ facts }) => ({
    headline: `${plural(valueOf(facts.group)?.members.length ?? 0, "member")} reading`,
    note: "Known by its group only",
  }),
};
