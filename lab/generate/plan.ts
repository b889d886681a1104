import type { Ending, Isolation } from "../harness/transaction";
import { Dice } from "./dice";

/** The records of one produce request, in order. Those of a partition reach the sink as one batch. */
export type Send = { partition: number; kind: "good" | "unparsable" | "tombstone" }[];

/** A partition's commit goes back by so many records, and the sink reads them again with `behind`. */
export interface Rewind {
  partition: number;
  bounds: "same" | "other";
  records: number;
  behind: Send;
}

export type Step =
  | { kind: "send"; send: Send }
  /** `amid` is produced outside the transaction, while it is open. */
  | { kind: "transaction"; send: Send; amid: Send; ending: Ending }
  /** `send` is delivered first, which gives each partition a last batch with known bounds. */
  | { kind: "restart"; send: Send; rewinds: Rewind[] }
  /** Deletes runs of the rows there are by then. Each starts at a share of the way through them. */
  | { kind: "delete"; statement: "lightweight" | "mutation"; runs: { at: number; rows: number }[] }
  /** New events, with times and values of their own, under the ids of earlier ones. */
  | { kind: "same-ids"; send: Send }
  /** Every third record gets this timestamp. */
  | { kind: "misstamped"; send: Send; stamp: "ahead" | "epoch" | "none" }
  /** Another topic of the connector gets records with this one's ids. */
  | { kind: "neighbour"; records: number }
  /** What was dropped is sent again, after the window. */
  | { kind: "repair"; mended: boolean; times: number; waits: boolean }
  | { kind: "pending"; send: Send };

export interface Plan {
  partitions: number;
  onError: "fail" | "drop" | "dlq" | "dlq-no-headers";
  deduplicates: boolean;
  isolation: Isolation;
  steps: Step[];
  /** The window's edges, as shares of the way through the records' distinct timestamps. */
  edges: { from: number; to: number };
  /** The sink writes to one node. Asking both costs twice as much, so only some histories do. */
  asksCluster: boolean;
  /** What a ReplacingMergeTree is ordered by. Null for a table that folds nothing. */
  foldsBy: "id" | "sku" | null;
  /** `token-name`: a router also gives both topics one name. */
  shares: "table" | "token-name" | null;
  /** What an earlier topic of the same name had. */
  earlierLife: Send | null;
  /** Where the table is replicated, the second replica fetches nothing. */
  replicaLags: boolean;
  hindrance: "logs-expired" | "logs-denied" | "connect-down" | null;
}

/** Rowtrace's sample is about 4,000 records, so only a history well above that leaves some of them unread. */
const FLOOD_RECORDS = 9000;

/** Decides a whole history from its seed, before anything runs. */
export function planOf(seed: number): Plan {
  const dice = new Dice(seed);
  const partitions = dice.pick(1, 2, 3, 4, 8);
  const onError = dice.pick<Plan["onError"]>("fail", "drop", "drop", "dlq", "dlq-no-headers");
  const dropShare = onError === "fail" ? 0 : dice.pick(0.1, 0.25, 0.4);
  const tombstoneShare = dice.pick(0, 0, 0.1, 0.3);
  const largestBatch = dice.pick(2, 6, 20);
  const everyPartition = Array.from({ length: partitions }, (_, partition) => partition);

  const batch = (partition: number): Send => {
    const size = dice.between(1, largestBatch);
    const spoilt = dice.chance(dropShare) ? dice.between(0, size - 1) : -1;
    return Array.from({ length: size }, (_, index) => ({
      partition,
      kind: index === spoilt ? "unparsable" : dice.chance(tombstoneShare) ? "tombstone" : "good",
    }));
  };
  const somePartitions = (): number[] => dice.shuffle(everyPartition).slice(0, dice.between(1, partitions));
  const send = (among = somePartitions()): Send => dice.shuffle(among.flatMap(batch));
  const restart = (): Step => {
    const rewound = somePartitions();
    const last = send(rewound);
    const rewinds = rewound.map((partition): Rewind => {
      const size = last.filter((record) => record.partition === partition).length;
      if (dice.chance(0.5)) return { partition, bounds: "same", records: size, behind: [] };
      const records = dice.between(1, size + largestBatch);
      // Going back further may be cut short by the start of the log, so only a shorter way differs by itself.
      const behind = records >= size || dice.chance(0.5) ? batch(partition) : [];
      return { partition, bounds: "other", records, behind };
    });
    return { kind: "restart", send: last, rewinds };
  };
  const transaction = (): Step => ({
    kind: "transaction",
    send: send(),
    amid: dice.chance(0.5) ? send() : [],
    ending: dice.pick<Ending>("commit", "abort"),
  });
  const flood = (): Step => ({
    kind: "send",
    send: Array.from({ length: FLOOD_RECORDS }, (_, index) => ({ partition: index % partitions, kind: "good" })),
  });
  const deletion = (): Step => ({
    kind: "delete",
    statement: dice.pick("lightweight", "mutation"),
    runs: Array.from({ length: dice.between(1, 3) }, () => ({ at: dice.fraction(), rows: dice.between(1, 6) })),
  });
  const times = (count: number, step: () => Step): Step[] => Array.from({ length: count }, step);
  const sometimes = (probability: number, step: () => Step): Step[] => (dice.chance(probability) ? [step()] : []);

  const foldsBy = dice.chance(0.15) ? dice.pick<Plan["foldsBy"]>("id", "sku") : null;
  const shares = !foldsBy && dice.chance(0.18) ? dice.pick<Plan["shares"]>("table", "table", "token-name") : null;
  const replicaLags = foldsBy !== "sku" && dice.chance(0.1);
  const misstamps = dice.chance(0.12);
  const mixture = dice.shuffle([
    ...times(dice.between(1, 2), () => ({ kind: "send", send: send() })),
    ...times(dice.pick(0, 0, 1, 2), transaction),
    ...times(dice.pick(0, 0, 1, 1, 1, 2), restart),
    ...sometimes(0.08, flood),
    // A deletion waits for every replica, and a row that was folded away cannot be told from a deleted one.
    ...sometimes(replicaLags || foldsBy === "sku" ? 0 : 0.25, deletion),
    ...sometimes(foldsBy ? 0 : 0.2, () => ({ kind: "same-ids", send: send() })),
    ...times(misstamps ? 1 : 0, () => ({
      kind: "misstamped",
      send: send(),
      stamp: dice.pick("ahead", "epoch", "none"),
    })),
    ...times(shares ? 2 : 0, () => ({ kind: "neighbour", records: dice.between(1, 2 * largestBatch) })),
  ]);
  // One good batch in every partition first, so that a deletion has rows to take and the group has commits.
  const everywhere: Step = { kind: "send", send: everyPartition.map((partition) => ({ partition, kind: "good" })) };
  const repair = (): Step => ({
    kind: "repair",
    mended: dice.chance(0.8),
    times: dice.pick(1, 1, 2),
    waits: dice.chance(0.2),
  });
  const ending =
    dropShare > 0 && foldsBy !== "sku" && dice.chance(0.35)
      ? [repair()]
      : sometimes(0.3, () => ({ kind: "pending", send: send() }));
  const hindrance = dice.chance(0.3)
    ? dice.pick<Plan["hindrance"]>("logs-expired", "logs-denied", "connect-down")
    : null;
  // With Connect down nothing says whether an aborted record that has no row was ever meant to make one.
  const isolation =
    hindrance === "connect-down" ? "read_committed" : dice.pick<Isolation>("read_committed", "read_uncommitted");
  return {
    partitions,
    onError,
    deduplicates: dice.chance(0.5),
    isolation,
    // Records with wrong timestamps are in a window only by lying between two of its own.
    steps: [everywhere, ...mixture, ...(misstamps ? [everywhere] : []), ...ending],
    edges: misstamps
      ? { from: 0, to: 1 }
      : { from: dice.pick(0, dice.fraction() * 0.35), to: dice.pick(1, 0.65 + dice.fraction() * 0.35) },
    foldsBy,
    shares,
    // The truth tells a folded record from a discarded one by its token, which an earlier topic would share.
    earlierLife: dice.chance(foldsBy === "sku" ? 0 : 0.12)
      ? send(everyPartition).map(({ partition }) => ({ partition, kind: "good" }))
      : null,
    replicaLags,
    hindrance,
    asksCluster: dice.chance(0.2),
  };
}

/** What a history holds, in a few words each. */
export function ingredientsOf(plan: Plan): string[] {
  const { steps, onError, deduplicates, isolation, foldsBy, shares, earlierLife, replicaLags, hindrance } = plan;
  const ofSend = (send: Send): string[] => [
    ...(send.length >= FLOOD_RECORDS ? ["flood"] : []),
    ...(send.some(({ kind }) => kind === "unparsable") ? [onError] : []),
    ...(send.some(({ kind }) => kind === "tombstone") ? ["tombstones"] : []),
  ];
  const ofRewind = ({ bounds, behind }: Rewind): string[] => [
    bounds === "other" ? "overlap" : deduplicates ? "redelivery-deduplicated" : "redelivery",
    ...ofSend(behind),
  ];
  const named = steps.flatMap((step) => {
    switch (step.kind) {
      case "send":
        return ofSend(step.send);
      case "transaction":
        return [`${step.ending}/${isolation}`, ...ofSend(step.send), ...ofSend(step.amid)];
      case "restart":
        return [...step.rewinds.flatMap(ofRewind), ...ofSend(step.send)];
      case "same-ids":
      case "misstamped":
        return [step.kind, ...ofSend(step.send)];
      case "neighbour":
        return [`shared-${shares ?? ""}`];
      case "delete":
      case "repair":
      case "pending":
        return [step.kind];
    }
  });
  const setting = [
    foldsBy && `folds-by-${foldsBy}`,
    earlierLife && "recreated",
    replicaLags && "replica-lags",
    hindrance,
  ];
  return [...new Set([...named, ...setting.filter((word) => typeof word === "string")])].sort();
}
