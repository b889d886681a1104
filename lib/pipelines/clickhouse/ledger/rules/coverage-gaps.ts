import type { Case } from "@/lib/core/case";
import { sentenceOf } from "@/lib/core/classification";
import { code, countOf, offsetsPhrase, subject } from "@/lib/core/phrases";
import type { About, Draft, Rule } from "@/lib/core/stage";
import type { CoverageGap } from "@/lib/model/facts/ledger";
import { groupBy } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { listed } from "@/lib/wording/count";
import { NAME_IT } from "../../dead-letters/guessed-topic";
import { problemOf } from "../../table/rules/coverage-gaps";
import { goesByIds, ledgerOutage } from "../coverage-gaps";

const WORDS: Record<CoverageGap["kind"], About & { label: string; summary: string }> = {
  unreadable: {
    id: "insert.unreadable",
    meaning: "ClickHouse or one of its logs could not be read. It cannot use the ledger at all. The ids decide.",
    explains: "unread",
    label: "Logs unreadable",
    summary: "ClickHouse's logs could not be used",
  },
  nodes: {
    id: "insert.nodes-missing",
    meaning:
      "A node did not answer, or a replicated table has replicas outside `cluster`. Only the replica that takes an insert logs a NewPart; the others log a DownloadPart, which is never counted. It cannot take a gap for a loss, nor a missing id unless some replica of each shard is up to date and writable.",
    label: "Not every node heard",
    summary: "Not every node's logs could be read",
  },
  horizon: {
    id: "insert.log-horizon",
    meaning:
      "Records are older than a node's `query_log`, or than its TTL. It cannot show that they were written. The ids decide, where there is an `identity`.",
    label: "Logs expired",
    summary: "ClickHouse's logs no longer cover the window",
  },
  incomplete: {
    id: "insert.logs-incomplete",
    meaning:
      "The logs have holes: parts with no tokened insert, parts that `part_log` lacks, parts downloaded from a replica that is gone, a lost part, no flush, or no insert from this topic at all. It cannot take a gap for a loss. The ids decide.",
    label: "Logs incomplete",
    summary: "ClickHouse's logs do not show every insert",
  },
  async: {
    id: "insert.asynchronous",
    meaning:
      "The insert was asynchronous, and could not be followed to its flush. It cannot show that it was written. The ids decide, once its rows can no longer be in ClickHouse's queue.",
    label: "Asynchronous inserts",
    summary: "Some asynchronous inserts could not be traced to their parts",
  },
  inconclusive: {
    id: "insert.inconclusive",
    meaning:
      "The logs have an insert, but not what became of it, or it has more rows than offsets, or is older than the topic's oldest record. It cannot decide without the ids.",
    label: "Logs inconclusive",
    summary: "ClickHouse's logs do not say whether some batches were written",
  },
};

function coverageGaps(kind: CoverageGap["kind"], investigated: Case): Draft[] {
  if (goesByIds(investigated.scope, investigated.facts)) return [];
  const outage = ledgerOutage(investigated.facts);
  const hidden = groupBy(
    investigated.segments.filter(({ coverageGap }) => coverageGap?.kind === kind),
    ({ coverageGap }) => coverageGap?.reason,
  );
  const spots = [...hidden.values()].map((segments) => ({ spot: segments[0]?.coverageGap, segments }));
  if (outage?.kind === kind && !hidden.has(outage.reason)) spots.push({ spot: outage, segments: [] });
  return spots.flatMap(({ spot, segments }) => {
    if (!spot) return [];
    const open = segments.filter(({ bucket }) => bucket === "unknown");
    const effect =
      open.length > 0
        ? ` ${subject(open, "is", "are")} left undecided.`
        : segments.length > 0
          ? ` The ids in the table decided ${countOf(segments)} instead.`
          : "";
    const identity =
      investigated.scope.identity === null
        ? "Give the pipeline an `identity`, so that the table itself can be checked. "
        : "";
    const { label, summary } = WORDS[kind];
    return {
      effect: "unknown",
      label,
      summary,
      detail: spot.reason + effect,
      nextStep: identity + spot.remedy,
      evidence: spot.evidence,
    };
  });
}

const undecided: Rule = {
  id: "insert.undecided",
  meaning: "Records are not known to be written, for the reason that the finding gives.",
  explains: "undecided",
  check: ({ scope, segments, entries, facts, incomplete }) => {
    const byIds = goesByIds(scope, facts);
    const open = segments.filter(
      ({ bucket, logged, coverageGap, reason }) =>
        bucket === "unknown" &&
        !logged &&
        (byIds || !coverageGap) &&
        reason !== "short-batch" &&
        reason !== "maybe-hop-lost" &&
        reason !== "several-rows",
    );
    const shortfall = facts.records.ok ? facts.records.value.shortfall : facts.records;
    const { unreadTopics } = valueOf(facts.rows) ?? {};
    const drafts = [...groupBy(open, ({ reason }) => reason)].map(([reason, own]): Draft => {
      const undecoded = entries.find(({ decision }) => decision.reason === "undecoded");
      const cause = reason === "unread" ? shortfall : reason === "undecoded" && undecoded ? problemOf(undecoded) : null;
      const remedies: Partial<Record<typeof reason, string>> = {
        "passed-uncommitted": "Run again after the consumer's next commit, which Connect makes once a minute.",
        "shared-id": unreadTopics
          ? `Let Rowtrace read ${listed(unreadTopics.map(code), 3)} too, within \`limits.maxScannedRecords\`: the table has rows from there.`
          : "Compare the record with its row. If the id is not unique, add a field to `identity`, such as a version, and run again.",
        "maybe-by-design":
          "Check whether these records are meant to make a row. Name the connector, if there is one, so that its filters are known.",
        "maybe-buffered":
          "Run again once the consumer has written a later record of that partition, or has been idle for `limits.stalledAfter`.",
        ...(facts.target.dlqUnknown && { "maybe-dead-letter": `Run again once Connect answers. ${NAME_IT}` }),
        "maybe-routed": "Run again once Connect answers.",
        expired: "Compare with upstream: only it still has these records.",
      };
      return {
        effect: "unknown",
        label: `${countOf(own)} undecided`,
        summary: `${subject(own, "is", "are")} not known to be written`,
        detail: `${sentenceOf({ reason })} They are ${offsetsPhrase(own)}.${cause ? ` ${cause.reason}` : ""}`,
        nextStep: cause?.remedy ?? remedies[reason] ?? "See what the earlier stages could not read, then run again.",
        evidence: evidenceOf(facts.rows, facts.ledger, facts.records),
      };
    });
    if (!incomplete || !valueOf(facts.ledger)) return drafts;
    return drafts.concat({
      effect: "unknown",
      label: "Only partly checked",
      summary: "The inserts could not be compared with the whole window",
      detail: "Kafka did not give all of the window's offsets, so a batch that was never sent would not show.",
      nextStep: "See the Kafka stage.",
      evidence: facts.ledger.evidence,
    });
  },
};

export const coverageGapRules: Rule[] = [
  ...(Object.keys(WORDS) as CoverageGap["kind"][]).map((kind): Rule => ({
    ...WORDS[kind],
    check: (investigated) => coverageGaps(kind, investigated),
  })),
  undecided,
];
