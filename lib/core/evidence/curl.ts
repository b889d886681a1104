import type { TlsSettings } from "@/lib/model/connections";
import { shellCommand, shellWord } from "@/lib/wording/shell";

/**
 * A curl line that verifies the server as Rowtrace does, with `options` before the address. PEM text that the config holds
 * itself is left to the shell variables CA_FILE, CERT_FILE and KEY_FILE. curl asks for a key's passphrase.
 */
export function curlCommand(url: string, tls: TlsSettings | null | undefined, ...options: string[]): string {
  const file = (option: string, key: keyof TlsSettings["files"]): string => {
    const path = tls?.files[key];
    if (path === undefined) return `${option} "$${key.toUpperCase()}_FILE"`;
    // In --cert, a colon would start the passphrase.
    return `${option} ${shellWord(key === "cert" ? path.replace(/[\\:]/g, "\\$&") : path)}`;
  };
  return [
    shellCommand("curl", ...options),
    ...(tls?.ca ? [file("--cacert", "ca")] : []),
    ...(tls?.client ? [file("--cert", "cert"), file("--key", "key")] : []),
    ...(tls?.servername ? underName(url, tls.servername) : [url]).map(shellWord),
  ].join(" ");
}

/** curl expects the name that is in the address, so the address gets that name and is led to the real host. */
function underName(url: string, servername: string): string[] {
  const named = new URL(url);
  const { host, hostname } = named;
  named.hostname = servername;
  return ["--connect-to", `::${hostname}:`, "-H", `Host: ${host}`, named.href];
}
