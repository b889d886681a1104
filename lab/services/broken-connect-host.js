// Holds three loopback ports that fail the way a Connect worker does: one refuses, one hangs, one answers 409.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";

const [host, ...ports] = process.argv.slice(2);
const [refusing, hanging, rebalancing] = ports.map(Number);
const CONFLICT = {
  error_code: 409,
  message:
    "Cannot complete request momentarily due to stale configuration (typically caused by a concurrent config change)",
};

const silent = net.createServer((socket) => socket.on("error", () => undefined).resume());
await once(silent.listen(hanging, host), "listening");
// The near end of a connection refuses callers, and keeps any other server from taking its port meanwhile.
await once(net.connect({ host, port: hanging, localAddress: host, localPort: refusing }), "connect");
http
  .createServer((_, response) => {
    response.writeHead(409, { "content-type": "application/json" }).end(JSON.stringify(CONFLICT));
  })
  .listen(rebalancing, host);
