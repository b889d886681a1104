import type { Collection } from "@/lib/kafka/collection";
import type { Session } from "./client/session";

export interface TableCollection extends Collection {
  clickhouse: Session;
}
