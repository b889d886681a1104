import type { ServiceContext } from "@/lib/service/context";
import { listed } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";

/** What `serve` says about what it watches, and about alerts that will not reach anyone as meant. */
export function describeWatching({ pipelines, webhooks, server }: ServiceContext["config"], address: string): string[] {
  const watched = [...pipelines.values()].flatMap(({ id, watch }) => (watch ? [{ id, ...watch }] : []));
  if (watched.length === 0) {
    return webhooks?.size ? ["Warning: no pipeline has `watch: true`, so no webhook will be called."] : [];
  }
  const lines = watched.map(({ id, everyMs, notify = [] }) => {
    const whom = notify.length > 0 ? `Alerts go to ${listed(notify)}.` : "No webhook gets its alerts.";
    return `Watching ${id} every ${formatDuration(everyMs)}. ${whom}`;
  });
  if (server?.publicUrl || !watched.some(({ notify }) => notify?.length)) return lines;
  return [...lines, `Links in alerts lead to ${address}. Set server.publicUrl if people use another address.`];
}
