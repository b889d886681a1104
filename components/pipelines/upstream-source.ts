import type { PipelineSummary } from "@/lib/model/run-state";

type Source = NonNullable<PipelineSummary["upstream"]>;

const KINDS: Record<Source["kind"], string> = {
  postgres: "a PostgreSQL query",
  mysql: "a MySQL query",
  http: "an HTTP endpoint",
};

/** Such as "ids from an HTTP endpoint". */
export function describeUpstream({ kind, gives }: Source): string {
  return `${gives === "ids" ? "ids" : "a count"} from ${KINDS[kind]}`;
}
