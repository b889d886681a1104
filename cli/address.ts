import { once } from "node:events";
import net from "node:net";
import { ServiceError } from "@/lib/service/errors";

const bare = (typed: string): string => typed.replace(/^\[(.*)\]$/, "$1").toLowerCase();

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (net.isIPv4(host) && host.startsWith("127."));
}

/** The address to listen on. Anything but loopback takes sign-in. */
export function parseHost(typed: string, hasSignIn: boolean): string {
  if (!hasSignIn) return requireLoopback(typed);
  const host = bare(typed);
  if (net.isIP(host) !== 0 || /^[a-z\d][\w.-]*$/.test(host)) return host;
  throw new ServiceError("invalid", `"${typed}" is not an address. Give one such as 0.0.0.0, with no port.`, "host");
}

/** An address that stands for all of them cannot be visited, so loopback is named in its place. */
export function reachableHost(host: string): string {
  if (host === "0.0.0.0") return "127.0.0.1";
  return host === "::" ? "::1" : host;
}

export function requireLoopback(typed: string): string {
  const host = bare(typed);
  if (isLoopback(host)) return host;
  throw new ServiceError(
    "invalid",
    `"${typed}" is not a loopback address. No sign-in is set up, so anyone who could reach Rowtrace could read your records.\n` +
      "To set it up, run `rowtrace hash-password` and add this to the config (docs/deployment.md has the rest):\n" +
      '  server: { publicUrl: "https://rowtrace.example.com" }\n' +
      "  signIn: { accounts: { oncall: { role: investigator, passwordHash: HASH } } }\n" +
      "Or use 127.0.0.1, and from another machine a tunnel: ssh -L 3000:127.0.0.1:3000 SERVER",
    "host",
  );
}

export function parsePort(typed: string): number {
  if (/^\d{1,5}$/.test(typed) && Number(typed) <= 65_535) return Number(typed);
  throw new ServiceError("invalid", `"${typed}" is not a port. Give a number from 0 to 65535.`, "port");
}

/** Listens for a moment, to refuse a taken port in plain words and to turn port 0 into a real one. */
export async function findUsablePort(host: string, port: number): Promise<number> {
  const probe = net.createServer();
  try {
    await once(probe.listen(port, host), "listening");
    return (probe.address() as net.AddressInfo).port;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRNOTAVAIL" || code === "ENOTFOUND" || code === "EAI_AGAIN") {
      throw new ServiceError("invalid", `${host} is not an address of this machine. Give one that is.`, "host");
    }
    const reason = code === "EADDRINUSE" ? "is already in use" : `cannot be used (${code ?? "unknown error"})`;
    throw new ServiceError("invalid", `Port ${port} on ${host} ${reason}. Choose another, or 0 for any.`, "port");
  } finally {
    await new Promise((resolve) => probe.close(resolve));
  }
}

export function formatAddress(host: string, port: number): string {
  return `http://${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
}
