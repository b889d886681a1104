import { Recorder } from "@/lib/core/evidence/recorder";
import { dotted, type TableName } from "@/lib/model/facts/table";
import { mapObserved, observed, type Observed } from "@/lib/model/observed";
import { DEFAULT_LIMITS, type ClickHouseConnection } from "@/lib/model/pipeline";
import type { Definition, TableColumn } from "../client/definitions";
import { readAllColumns, readDefinitions } from "../client/route";
import { withSession } from "../pulse/server";

export interface DescribedTable extends Definition {
  columns: TableColumn[];
  /** Its name on a route: that of the table behind it, if it is a Distributed table or a view that writes to another. */
  stored: string;
}

/** Null where this user sees no such table. */
export function describeTable(
  connection: ClickHouseConnection,
  name: TableName,
  signal: AbortSignal,
): Promise<Observed<DescribedTable | null>> {
  return withSession(connection, new Recorder(signal, DEFAULT_LIMITS), async (session) => {
    const describe = async (wanted: TableName, stored = dotted(wanted)): Promise<Observed<DescribedTable | null>> => {
      const definitions = await readDefinitions(session, [wanted]);
      if (!definitions.ok) return definitions;
      const own = definitions.value.find((one) => dotted(one) === dotted(wanted));
      if (!own) return observed(null, []);
      if (own.target && own.engine !== "Buffer" && wanted === name)
        return describe(own.target, own.target.table.startsWith(".inner") ? stored : undefined);
      return mapObserved(await readAllColumns(session, [own]), (all) => ({
        ...own,
        stored,
        columns: all.get(dotted(own)) ?? [],
      }));
    };
    return describe(name);
  });
}
