import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { listed } from "@/lib/wording/count";
import { send } from "./deliver";
import { testNotice } from "../alerts/notices";

export interface WebhookTest {
  webhook: string;
  /** Null where it was delivered. */
  error: string | null;
}

/** Calls each named webhook once, or every one. Nothing is stored or retried. */
export async function testWebhooks(ctx: ServiceContext, names: string[]): Promise<WebhookTest[]> {
  requireInvestigator(ctx);
  const all = [...(ctx.config.webhooks?.values() ?? [])];
  if (all.length === 0) {
    throw new ServiceError(
      "invalid",
      "The config has no webhook. Add a connection with kind: webhook, as in docs/watch.md.",
    );
  }
  const known = all.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new ServiceError("not-found", `There is no webhook "${unknown}". The config has ${listed(known)}.`);
  }
  return Promise.all(
    all
      .filter(({ name }) => names.length === 0 || names.includes(name))
      .map(async (webhook) => {
        const watched = [...ctx.config.pipelines.values()].filter(({ watch }) => watch?.notify?.includes(webhook.name));
        const notice = testNotice(watched.map(({ id }) => id));
        const failure = await send(webhook, notice, ctx.config.server?.publicUrl ?? null);
        return { webhook: webhook.name, error: failure?.message ?? null };
      }),
  );
}
