import type { ConfigChanges } from "@/lib/model/comparison";
import { CONNECTOR_CONFIG_TITLE, HIDDEN } from "@/lib/model/evidence";
import { distinct } from "@/lib/model/grouping";
import type { Run } from "@/lib/model/run";

function configIn({ evidence }: Run): Map<string, string> | null {
  const call = evidence.find(({ source, title }) => source === "connect" && title === CONNECTOR_CONFIG_TITLE);
  if (!call || call.error !== null || call.truncated) return null;
  return new Map(call.rows.map(([key, value]) => [key ?? "", value ?? ""]));
}

/** Between the connector's config as each run read it. */
export function configChanges(earlier: Run, later: Run): ConfigChanges | null {
  const [was, is] = [configIn(earlier), configIn(later)];
  if (!was || !is) return null;
  const keys = distinct([...was.keys(), ...is.keys()])
    .sort()
    .map((key) => ({ key, before: was.get(key) ?? null, after: is.get(key) ?? null }));
  return {
    changes: keys.filter(({ before, after }) => before !== after),
    hiddenKeys: keys.filter(({ before, after }) => before === after && before?.includes(HIDDEN)).length,
  };
}
