// Ends TLS on one port and passes the bytes on to another. Plain JavaScript, so that it runs with no loader.
import fs from "node:fs";
import net from "node:net";
import tls from "node:tls";

const [host, port, target, cert, key] = process.argv.slice(2);

const server = tls.createServer({ cert: fs.readFileSync(cert), key: fs.readFileSync(key) }, (outer) => {
  const inner = net.connect({ host, port: Number(target), noDelay: true });
  outer.setNoDelay().pipe(inner).pipe(outer);
  outer.on("error", () => inner.destroy());
  inner.on("error", () => outer.destroy());
});
server.listen(Number(port), host);
