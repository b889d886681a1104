import type { Case } from "@/lib/core/case";
import type { Collection, Step } from "@/lib/kafka/collection";
import { mapObserved, observed, type Observed } from "@/lib/model/observed";
import { idPartsOf } from "@/lib/model/pipeline";
import type { RunRequest, UpstreamClaim } from "@/lib/model/request";
import { readUpstream } from "./client/source";
import { collectUpstreamIds, type IdSearch } from "./collect";

/** Upstream is asked first, so that whatever it lists has had the longest to reach Kafka. */
export function betweenUpstreamSteps<Sources extends Collection>(
  { pipeline, window, upstream }: RunRequest,
  steps: Step<Sources>[],
  compareBy: (collection: Sources) => [IdSearch, Case],
): Step<Sources>[] {
  const source = upstream ? null : pipeline.upstream;
  let claim: Observed<UpstreamClaim> | null = upstream && observed(upstream, []);
  if (!claim && !source) return steps;
  const ask: Step["read"] = async ({ recorder }) => {
    if (source) claim = await readUpstream(source, idPartsOf(pipeline), window, recorder);
    return claim
      ? { upstreamCount: mapObserved(claim, (said) => (said.kind === "ids" ? said.ids.length : said.count)) }
      : {};
  };
  const compare: Step<Sources>["read"] = async (collection) =>
    claim?.ok && claim.value.kind === "ids"
      ? { upstreamIds: await collectUpstreamIds(collection, claim.value.ids, ...compareBy(collection)) }
      : {};
  return [{ activity: "Asking upstream", read: ask }, ...steps, { activity: "Comparing with upstream", read: compare }];
}
