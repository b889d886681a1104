import { faultOf, subjectsOf } from "@/lib/core/doctor/findings";
import type { Recorder } from "@/lib/core/evidence/recorder";
import { distinct } from "@/lib/model/grouping";
import { observed, type Gap } from "@/lib/model/observed";
import type { RegistryConnection } from "@/lib/model/record-format";
import { plural } from "@/lib/wording/count";
import type { FetchedRecord } from "../client/source";
import { RegistrySource } from "../records/registry";
import type { Examination } from "./examination";

const CHECKS = subjectsOf("registry", "Schema Registry", { schemas: "Schemas" });

/** Asks for the first schema. That there is none, or that it is another team's, still shows that the registry answers. */
export async function registryOutage(connection: RegistryConnection, recorder: Recorder): Promise<Gap | null> {
  const first = await new RegistrySource(connection, recorder).byId(1);
  return first.ok || /has no schema|denied reading|is not Avro/.test(first.reason) ? null : first;
}

/** Sampling has fetched the schemas that the records name. */
export async function examineRegistry(
  examination: Examination,
  connection: RegistryConnection,
  sample: FetchedRecord[],
): Promise<void> {
  const { findings, recorder, decoder } = examination;
  const calls = recorder.evidence.filter(({ source }) => source === "registry");
  if (calls.length === 0) {
    const outage = await registryOutage(connection, recorder);
    if (outage) findings.read(CHECKS.schemas, outage);
    else findings.notTried([CHECKS.schemas], "The registry answers, but no sampled record names a schema.");
    return;
  }
  const failures = sample.flatMap((record) =>
    (["value", "key"] as const).flatMap((side) => {
      const decoded = decoder.decode(record, side);
      return decoded?.ok === false && decoded.problem.kind === "registry" ? [decoded.problem] : [];
    }),
  );
  const read = observed(
    null,
    calls.map(({ id }) => id),
  );
  const fetched = calls.filter(({ error }) => error === null).length;
  const faults = distinct(failures).map(faultOf);
  // JSON behind a schema's id is read without the schema, so no record tells of that failure.
  const [refusal] = calls.flatMap(({ error }) => error ?? []);
  if (faults.length === 0 && refusal !== undefined) {
    faults.push({
      severity: "warning",
      cause: refusal,
      fix: "The sampled records can be read without it. Check the registry's connection.",
    });
  }
  findings.judged(CHECKS.schemas, { faults, detail: `${plural(fetched, "schema")} fetched.` }, read);
}
