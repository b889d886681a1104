import fs from "node:fs";
import path from "node:path";
import { expect, request as requests } from "@playwright/test";
import { parse } from "yaml";
import type { Role } from "@/lib/model/actor";
import type { Run } from "@/lib/model/run";
import { RUN_TIMEOUT_MS } from "../pages/run-page";
import { SIGN_IN, signIn } from "./accounts";
import { IDLE_PIPELINE, SOURCED_PIPELINE, STUCK_PIPELINE } from "./config";
import { PIPELINE } from "./incident";
import { importLargeRun, longIds } from "./large-run";
import { Rowtrace } from "./rowtrace";

export type Visitor = Role | "anonymous";

export interface Stop {
  name: string;
  address: string;
  status?: number;
  /** The name of a button to press first, and the text that it brings up. */
  press?: { button: string; shows: string };
}

export type Tour = Record<Visitor, Stop[]>;

const LONG_WORD = "Orders_that_went_missing_between_the_gateway_and_the_warehouse_overnight";

/** An installation like `plain`, with sign-in. */
export function siteLike(plain: Rowtrace): Rowtrace {
  const config = parse(fs.readFileSync(path.join(plain.folder, "rowtrace.yaml"), "utf8")) as object;
  return new Rowtrace({ ...config, signIn: SIGN_IN });
}

/** Fills a running site, and lists each page in each of its states, by who can open it. */
export async function prepareTour(site: Rowtrace, real: Run): Promise<Tour> {
  const api = await requests.newContext({ baseURL: site.url });
  await signIn(api, "investigator");
  const post = async (route: string, data?: object): Promise<{ id: string; path: string }> => {
    const response = await api.post(`/api/v1${route}`, { data });
    await expect(response).toBeOK();
    return (await response.json()) as { id: string; path: string };
  };
  const finished = async ({ id }: { id: string }): Promise<string> => {
    const status = async (): Promise<unknown> => (await api.get(`/api/v1/runs/${id}/status`)).json();
    await expect.poll(status, { timeout: RUN_TIMEOUT_MS }).toMatchObject({ status: "finished" });
    return `/runs/${id}`;
  };

  const started = await post("/runs", { pipeline: SOURCED_PIPELINE, ...real.window });
  await importLargeRun(site, real, longIds(300), "echo 1\n".repeat(2000));
  const run = await finished(started);
  const incident = `/incidents/${(await post("/incidents", { runs: [started.id], title: LONG_WORD, owner: "Data platform on-call", nextUpdateAt: "2h" })).id}`;
  await post(`${incident}/notes`, { text: `Replaying ${LONG_WORD} from the topic.`, audience: "everyone" });
  const rerun = await finished(await post(`${run}/rerun`));
  const stuck = { pipeline: STUCK_PIPELINE, ...real.window };
  const cancelled = `/runs/${(await post("/runs", stuck)).id}`;
  await post(`${cancelled}/cancel`);
  const running = `/runs/${(await post("/runs", stuck)).id}`;
  const link = async (subject: string, audience: string): Promise<string> =>
    (await post(`${subject}/shares`, { audience, label: LONG_WORD, expiresIn: "7d" })).path;
  const engineer = await link(incident, "engineer");
  const [range] = real.plan?.ranges ?? [];
  const selected = `stage=insert&range=${range?.partition}-${range?.firstOffset}-${range?.lastOffset}`;
  await post("/tokens", { label: "nightly-check", role: "viewer" });

  const tour: Tour = {
    investigator: [
      { name: "pipelines", address: "/" },
      { name: "map", address: "/map" },
      { name: "find an id", address: "/find" },
      { name: "check a number", address: "/reconcile" },
      {
        name: "pipeline",
        address: `/pipelines/${SOURCED_PIPELINE}`,
        press: { button: "Review risks", shows: "As of" },
      },
      { name: "pipeline with no runs", address: `/pipelines/${IDLE_PIPELINE}` },
      { name: "diagnosis", address: `${run}?${selected}` },
      { name: "plan", address: `${run}?view=plan` },
      { name: "traced ids", address: `${run}?view=ids` },
      { name: "no id found", address: `${run}?view=ids&search=nonsense` },
      { name: "before and after", address: rerun },
      { name: "large plan", address: "/runs/large?view=plan" },
      { name: "dead letters", address: "/runs/large?view=dead-letters" },
      { name: "running", address: running },
      { name: "cancelled", address: cancelled },
      { name: "incidents", address: "/incidents" },
      { name: "no incident found", address: "/incidents?search=nonsense" },
      { name: "incident", address: incident },
      { name: "share links", address: "/shares" },
      { name: "tokens", address: "/tokens" },
      { name: "audit log", address: "/audit" },
      { name: "doctor", address: `/doctor?pipeline=${PIPELINE}`, press: { button: "Run the checks", shows: "As of" } },
      { name: "sign out", address: "/sign-out" },
      { name: "not found", address: "/runs/nonsense", status: 404 },
    ],
    viewer: [
      { name: "pipelines", address: "/" },
      { name: "pipeline", address: `/pipelines/${PIPELINE}` },
      { name: "run", address: run },
      { name: "incident", address: incident },
      { name: "no access", address: "/audit", status: 403 },
    ],
    anonymous: [
      { name: "sign in", address: "/sign-in" },
      { name: "manager's link", address: await link(incident, "manager") },
      { name: "engineer's link", address: engineer },
      { name: "run under a link", address: engineer + run },
      { name: "running under a link", address: await link(running, "engineer") },
      { name: "dead link", address: "/s/nonsense", status: 404 },
    ],
  };
  await api.dispose();
  return tour;
}
