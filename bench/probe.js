// Loaded ahead of a measured command. When that ends, it writes the peak memory and the bytes read from each port.
import { subscribe } from "node:diagnostics_channel";
import fs from "node:fs";

const sockets = [];
subscribe("net.client.socket", ({ socket }) => {
  socket.once("connect", () => sockets.push({ socket, port: socket.remotePort }));
});

// On Linux, getrusage counts the parent's memory from before the exec too.
function peakKb() {
  const status = fs.existsSync("/proc/self/status") ? fs.readFileSync("/proc/self/status", "utf8") : "";
  return Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS);
}

process.on("exit", () => {
  const bytesByPort = {};
  for (const { socket, port } of sockets) bytesByPort[port] = (bytesByPort[port] ?? 0) + socket.bytesRead;
  fs.writeFileSync(process.env.PROBE_FILE, JSON.stringify({ peakRssMb: peakKb() / 1024, bytesByPort }));
});
