import { once } from "node:events";
import net from "node:net";
import { ServiceError } from "@/lib/service/errors";

export function requireLoopback(typed: string): string {
  const host = typed.replace(/^\[(.*)\]$/, "$1").toLowerCase();
  if (host === "localhost" || host === "::1" || (net.isIPv4(host) && host.startsWith("127."))) return host;
  throw new ServiceError(
    "invalid",
    `"${typed}" is not a loopback address. Rowtrace has no sign-in, so anyone who could reach it could read your ` +
      "records. Use 127.0.0.1, and from another machine a tunnel: ssh -L 3000:127.0.0.1:3000 SERVER",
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
    const reason = code === "EADDRINUSE" ? "is already in use" : `cannot be used (${code ?? "unknown error"})`;
    throw new ServiceError("invalid", `Port ${port} on ${host} ${reason}. Choose another, or 0 for any.`, "port");
  } finally {
    await new Promise((resolve) => probe.close(resolve));
  }
}

export function formatAddress(host: string, port: number): string {
  return `http://${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
}
