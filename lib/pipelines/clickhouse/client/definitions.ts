import type { Hop } from "@/lib/model/facts/route";
import type { TableName } from "@/lib/model/facts/table";

/** A table or a view, as system.tables has it. */
export interface Definition extends TableName {
  engine: string;
  engineFull: string;
  partitionKey: string;
  sortingKey: string;
  changedMs: number;
  rows: number;
  /** The materialized views that read from it, whether or not this user may see them. */
  readers: TableName[];
  /** For a materialized view, a Distributed or a Buffer table: the table that it writes to. */
  target: TableName | null;
  /** For a Distributed table, the cluster that it spreads over. */
  cluster: string | null;
  /** A view's query. */
  select: string;
}

export interface TableColumn {
  name: string;
  type: string;
  /** DEFAULT, MATERIALIZED, ALIAS or EPHEMERAL, or empty. */
  kind: string;
  expression: string;
  isInKey: boolean;
}

export interface RouteTable extends Definition {
  /** Empty where this user may not see them. */
  columns: TableColumn[];
  /** A view's own table is open to those who may read the view. */
  readAs: TableName;
  /** The queries of the views that write to it. */
  feeders: string[];
}

/** A hop with all that its check needs. The first stands for the writer's inserts, and has none. */
export interface Step {
  hop: Hop | null;
  parent: Step | null;
  /** Null for a view that this user may not see, and for what is no view. */
  view: Definition | null;
  /** The table that the rows come from. */
  source: RouteTable | null;
  /** Null where this user may not see it. */
  table: RouteTable | null;
  /** The Distributed table that they pass on their way to it. */
  spread: Definition | null;
}
