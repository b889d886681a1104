import type { ServiceContext } from "@/lib/service/context";
import { plural } from "@/lib/wording/count";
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
