import type { Case } from "@/lib/core/case";
import type { Entry } from "@/lib/core/classification";
import { code, offsetsPhrase } from "@/lib/core/phrases";
import { dotted } from "@/lib/model/facts/table";
import { groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { PlanStep } from "@/lib/model/plan";
import { plural } from "@/lib/wording/count";

/** A replay goes down every branch of the route, and would double the rows that some table has of it. */
export const isHeldOnRoute = ({ facts }: Case, { record }: Entry): boolean =>
  !!record && !!valueOf(facts.hops)?.traces.get(record)?.isHeld;

/** For records that a table on the route has. */
export function hopRepairs({ scope, facts }: Case, entries: Entry[]): PlanStep[] {
  return [...groupBy(entries, ({ decision }) => scope.hops?.find(({ id }) => id === decision.hop))].map(
    ([hop, own]) => {
      const statements = hop ? (valueOf(facts.hops)?.hops.get(hop.id)?.repair ?? []) : [];
      const table = hop?.to ?? valueOf(facts.table)?.storage;
      const what = `${plural(own.length, "record")} into ${code(table ? dotted(table) : "the table")}`;
      if (!hop || statements.length === 0) {
        const detail = `Another table has rows of them, which a replay would double. No command here includes ${offsetsPhrase(own)}.`;
        return { kind: "resend", title: `Insert ${what} by hand`, detail, command: null };
      }
      return {
        kind: "replay",
        title: `Pass ${what}`,
        detail: `This runs the view's query on ${code(dotted(hop.from))}, for the records that have no row in the next table, so it is safe to repeat. An id that was written to the first more than once is left for you to choose a row for. Run it on one replica of each shard, as a user who may insert.`,
        command: `clickhouse-client --multiquery <<'_END_'\n${statements.join("\n")}\n_END_`,
      };
    },
  );
}
