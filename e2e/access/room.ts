import { expect, request, type APIRequestContext } from "@playwright/test";
import { z } from "zod";
import { incidentEventSchema, incidentSchema } from "@/lib/model/incident";
import { runSchema } from "@/lib/model/run";
import { pipelineSummarySchema } from "@/lib/model/run-state";
import { newShareSchema } from "@/lib/model/share";
import { newTokenSchema } from "@/lib/model/sign-in";
import { signIn } from "../support/accounts";
import { PIPELINE } from "../support/incident";
import { ENGINEERS_NOTE, type Planted } from "./planted";

export const LINKS = ["managerOfRun", "managerOfIncident", "engineerOfRun", "engineerOfIncident"] as const;
export const DEAD_LINKS = ["revoked", "expired"] as const;
export type Link = (typeof LINKS | typeof DEAD_LINKS)[number];

/** An incident with a run and its repeat, a run outside of it, and one of everything that can be deleted. */
export interface Room {
  investigator: APIRequestContext;
  newRun: object;
  ids: string[];
  table: string;
  first: string;
  run: string;
  stranger: string;
  evidence: string[];
  incident: string;
  bundle: Buffer;
  links: Record<Link, string>;
  tokens: { viewer: string; investigator: string };
  spare: { note: string; share: string; token: string; run: string; incident: string; doomedRun: string };
}

export async function furnish(url: string, planted: Planted): Promise<Room> {
  const investigator = await request.newContext({ baseURL: url });
  await signIn(investigator, "investigator");
  const post = async <T>(path: string, schema: z.ZodType<T>, data?: object): Promise<T> => {
    const response = await investigator.post(`/api/v1${path}`, { data });
    await expect(response).toBeOK();
    return schema.parse(await response.json());
  };
  const finish = async (path: string, data?: object) => {
    const { id } = await post(path, z.object({ id: z.string() }), data);
    const read = () => investigator.get(`/api/v1/runs/${id}`);
    await expect.poll(async () => (await read()).status(), { timeout: 120_000 }).toBe(200);
    return runSchema.parse(await (await read()).json());
  };

  const newRun = { pipeline: PIPELINE, ...planted.window, ids: planted.ids.join("\n") };
  const [first, stranger, spare, doomed] = await Promise.all([
    finish("/runs", newRun),
    finish("/runs", newRun),
    finish("/runs", newRun),
    finish("/runs", newRun),
  ]);
  const { id: incident } = await post("/incidents", incidentSchema, { runs: [first.id] });
  const run = await finish(`/runs/${first.id}/rerun`);
  const note = (text: string) => post(`/incidents/${incident}/notes`, incidentEventSchema, { text });
  await note(ENGINEERS_NOTE);

  const share = (subject: string, audience: string, expiresIn?: string) =>
    post(`${subject}/shares`, newShareSchema, { audience, expiresIn });
  const [ofRun, ofIncident] = [`/runs/${run.id}`, `/incidents/${incident}`];
  const secretOf = ({ path }: { path: string }): string => path.slice("/s/".length);
  const revoked = await share(ofIncident, "engineer");
  await expect(await investigator.delete(`/api/v1/shares/${revoked.id}`)).toBeOK();
  const expired = await share(ofIncident, "engineer", "1ms");
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(expired.expiresAt ?? ""));
  const token = (role: string) => post("/tokens", newTokenSchema, { label: "script", role });
  return {
    investigator,
    newRun,
    ids: planted.ids,
    table:
      pipelineSummarySchema.parse(await (await investigator.get(`/api/v1/pipelines/${PIPELINE}`)).json()).table ?? "",
    first: first.id,
    run: run.id,
    stranger: stranger.id,
    evidence: run.evidence.map(({ id }) => id),
    incident,
    bundle: await (await investigator.get(`/api/v1${ofIncident}/files/bundle.json`)).body(),
    links: {
      managerOfRun: secretOf(await share(ofRun, "manager")),
      managerOfIncident: secretOf(await share(ofIncident, "manager")),
      engineerOfRun: secretOf(await share(ofRun, "engineer")),
      engineerOfIncident: secretOf(await share(ofIncident, "engineer")),
      revoked: secretOf(revoked),
      expired: secretOf(expired),
    },
    tokens: { viewer: (await token("viewer")).secret, investigator: (await token("investigator")).secret },
    spare: {
      note: (await note("To be deleted")).id,
      share: (await share(ofRun, "manager")).id,
      token: (await token("viewer")).id,
      run: spare.id,
      incident: (await post("/incidents", incidentSchema, { runs: [doomed.id] })).id,
      doomedRun: doomed.id,
    },
  };
}
