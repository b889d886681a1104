import type { AnyScenario } from "../../harness/scenario";
import { OPENSEARCH, SEARCH_ENGINES } from "../../services/search-engines";
import { ensureSearchServer } from "../../services/search-server";
import { canalHealthy } from "./healthy";
import { canalPartial } from "./partial";

/** Each scenario on each engine. The bare name is the one on OpenSearch. */
export const CANAL_SCENARIOS: readonly AnyScenario[] = SEARCH_ENGINES.flatMap((engine) =>
  [canalPartial(engine), canalHealthy(engine)].map((scenario) => ({
    ...scenario,
    name: engine === OPENSEARCH ? scenario.name : `${scenario.name}-${engine.kind}`,
    needs: { name: engine.kind, ensure: () => ensureSearchServer(engine) },
  })),
);
