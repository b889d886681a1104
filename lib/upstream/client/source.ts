import type { Recorder } from "@/lib/core/evidence/recorder";
import { gap, type Observed } from "@/lib/model/observed";
import type { FieldMapping, UpstreamSource } from "@/lib/model/pipeline";
import type { UpstreamClaim } from "@/lib/model/request";
import type { Window } from "@/lib/model/time";
import { readHttp } from "./http";
import { readSql } from "./sql";

/** Asks upstream what it produced in the window. Ids come back distinct, and there may be none. */
export async function readUpstream(
  source: UpstreamSource,
  identity: FieldMapping[] | null,
  window: Window,
  recorder: Recorder,
): Promise<Observed<UpstreamClaim>> {
  if (source.gives === "ids" && identity === null) {
    return gap(
      "The pipeline has no identity, so its records cannot be matched with ids.",
      "Add `identity`, or use `upstream.count`.",
    );
  }
  const parts = identity ?? [];
  return source.kind === "http" ? readHttp(source, parts, window, recorder) : readSql(source, parts, window, recorder);
}
