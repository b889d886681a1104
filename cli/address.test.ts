import { once } from "node:events";
import net from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { findUsablePort, formatAddress, parseHost, parsePort, reachableHost, requireLoopback } from "./address";

test("only loopback hosts pass", () => {
  expect(["127.0.0.1", "LOCALHOST", "[::1]"].map(requireLoopback)).toEqual(["127.0.0.1", "localhost", "::1"]);
  for (const host of ["0.0.0.0", "::", "", "127.0.0.1.invalid"]) expect(() => requireLoopback(host)).toThrow("sign-in");
  expect(formatAddress("::1", 3000)).toBe("http://[::1]:3000");
});

test("any address passes with sign-in, and without it the refusal says how to set that up", () => {
  const hosts = ["0.0.0.0", "[::]", "192.0.2.7", "Rowtrace.example"];
  const parsed = hosts.map((host) => parseHost(host, true));
  expect(parsed).toEqual(["0.0.0.0", "::", "192.0.2.7", "rowtrace.example"]);
  expect(parsed.map(reachableHost)).toEqual(["127.0.0.1", "::1", "192.0.2.7", "rowtrace.example"]);
  for (const host of hosts) expect(() => parseHost(host, false)).toThrow(/rowtrace hash-password[^]*signIn:/);
  for (const host of ["", "0.0.0.0:3000", "http://a"]) expect(() => parseHost(host, true)).toThrow("not an address");
});

test.each(["", "-1", "65536", "80a"])("%j is not a port", (typed) => {
  expect(() => parsePort(typed)).toThrow("not a port");
});

test("port 0 becomes a free port, and a taken one is refused", async () => {
  const port = await findUsablePort("127.0.0.1", 0);
  const server = net.createServer().listen(port, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  await expect(findUsablePort("127.0.0.1", port)).rejects.toThrow(`Port ${port} on 127.0.0.1 is already in use`);
});
