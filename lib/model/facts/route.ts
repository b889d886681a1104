import type { Observed } from "../observed";
import type { HopId } from "../stage";
import type { TopicRecord } from "./records";
import type { TableName } from "./table";

/** A value that says where a record was in Kafka. */
export type Position = "topic" | "partition" | "offset";

/** A table of the Kafka engine, which consumes the topic itself. */
export interface KafkaTable {
  name: TableName;
  /** Each is null where a named collection hides it. */
  topics: string[] | null;
  group: string | null;
  format: string | null;
  errorMode: string;
  skipsBroken: boolean;
}

/** One step from a table to the next that keeps rows or makes them. */
export interface Hop {
  id: HopId;
  /** Null for one that starts at the table which the writer inserts into. */
  after: HopId | null;
  kind: "view" | "buffer";
  /** The view, or the Buffer table. */
  name: TableName;
  from: TableName;
  to: TableName;
  /** Whether it lies on the way to the table that the config names, so that the answer rests on it. */
  isOnTheWay: boolean;
  /** Whether it lies on the way to the table in which the run looks for rows, so that a row there vouches for it. */
  feedsTable: boolean;
}

/** The tables that a topic's records pass, each hop after the one that feeds it. */
export interface Route {
  landing: TableName;
  hops: Hop[];
  kafkaTable: KafkaTable | null;
}

/** Whether the config names a table, such as a rollup, past the one in which the run looks for rows. */
export const asksPastTable = (route: Observed<Route>): boolean =>
  route.ok && route.value.hops.some(({ isOnTheWay, feedsTable }) => isOnTheWay && !feedsTable);

/** What a hop made of one record. */
export type Fate =
  | { says: "whole"; rows: number; surplus: number }
  | { says: "dropped"; clause: string }
  /** `some`: the table has only part of its rows. */
  | { says: "lacks"; some: boolean }
  /** `isAmiss`: the view throws on it, or its rows are gone for what may be a good reason. */
  | { says: "unsure"; isAmiss?: true };

export interface GroupDifference {
  direction: "short" | "over";
  /** Masked where any field is. */
  key: string;
  measure: string;
  expected: string;
  held: string;
  /** By how many rows, where the rollup counts them. */
  rows: number | null;
  /** Another of the run's topics has the group too, and counts its surplus. */
  isAnothers?: true;
}

export interface HopCheck {
  /** How many records it was run on, how many of those it has passed on, and how many the view left out, by clause. */
  records: number;
  passedOn: number;
  dropped: { clause: string; records: number }[];
  unsure: number;
  /** How many the table before has, and its own lacks. */
  lacking: number;
  surplus: number;
  /** Null for a table whose rows are not added up. */
  groups: { count: number; differences: GroupDifference[] } | null;
  /** Why it could not be checked, or not in full. */
  doubt: { reason: string; remedy: string } | null;
  /** Columns that cannot be compared, such as `now()`. */
  leftOut: string[];
  /** When its view was last defined, if that was after the first record. */
  changedMs: number | null;
  /** Statements that restore the missing rows from the table before. */
  repair: string[];
  evidence: string[];
}

/** What the whole route says of one record. */
export interface Trace {
  /** For the table that the run reads: null where no check reached it. */
  table: Exclude<Fate, { says: "dropped" }> | null;
  /** The view that leaves it out of the table that the config names. */
  droppedBy: HopId | null;
  /** The first hop whose table lacks it, though it came that far. */
  lostAt: HopId | null;
  /** The view that feeds the table which the run reads, and so lost it if its insert arrived. */
  through: HopId | null;
  /** A table on the route has a row of it, which a replay would double. */
  isHeld: boolean;
  /** It is in the table that the run reads, and may not have gone on to the one that the config names, or something is amiss after it. */
  isOpen: boolean;
  isBuffered: boolean;
  /** The Kafka table cannot parse it. `kept`: it is in a table of errors. */
  unparsed: "dropped" | "kept" | null;
}

export interface RouteChecked {
  hops: Map<HopId, HopCheck>;
  traces: Map<TopicRecord, Trace>;
  /** By hop, and under null for the table that the writer inserts into. */
  fates: Map<HopId | null, ReadonlyMap<TopicRecord, Fate>>;
  /** Why that table's own rows could not be checked by their offset columns. */
  doubt: HopCheck["doubt"];
}

/** An error that a Kafka table's consumer has met since it last committed. */
export interface ConsumerError {
  node: string;
  atMs: number;
  text: string;
}
