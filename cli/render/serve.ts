import type { ServiceContext } from "@/lib/service/context";
import { listed, plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import { isLoopback } from "../address";

/** What `serve` says about who can get in, and about settings that will not do what was meant. */
export function describeAccess({ signIn, server }: ServiceContext["config"], host: string): string[] {
  const publicUrl = server?.publicUrl;
  if (!signIn) return publicUrl ? [`Warning: there is no signIn, so requests to ${publicUrl} are refused.`] : [];
  const ways = [signIn.accounts.size > 0 && plural(signIn.accounts.size, "local account"), signIn.oidc?.issuer];
  const lines = [`Sign-in: ${ways.filter(Boolean).join(" and ")}.`];
  if (publicUrl) lines.push(`Public address: ${publicUrl}`);
  if (isLoopback(host) || publicUrl?.startsWith("https:")) return lines;
  const warning = publicUrl
    ? "the public address is not https, so passwords and records cross the network in the clear."
    : "only loopback names are answered. Set server.publicUrl to the address that people will use.";
  return [...lines, `Warning: ${warning}`];
}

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
