// Sends each HTTP request to the next server that listens. Plain JavaScript, so that it runs with no loader.
import http from "node:http";
import { buffer } from "node:stream/consumers";

const [host, port, ...targets] = process.argv.slice(2);
// The sink asks for progress headers, and a slow insert piles up many of them.
const maxHeaderSize = 1 << 20;
// Each user has its own turn, and so have its inserts. Otherwise one that repeats a few requests would send each of
// them to the same server every time.
const turns = new Map();

function forward(request, body, response, [target, ...others]) {
  const { url: path, method, headers } = request;
  const upstream = http.request(
    { host, port: target, path, method, headers, agent: false, maxHeaderSize },
    (answer) => {
      answer.on("error", () => response.destroy());
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    },
  );
  upstream.on("error", ({ code }) => {
    if (code === "ECONNREFUSED" && others.length > 0) forward(request, body, response, others);
    else response.destroy();
  });
  response.on("close", () => upstream.destroy());
  upstream.end(body);
}

const server = http.createServer({ maxHeaderSize, keepAliveTimeout: 0 }, (request, response) => {
  const client = `${request.headers.authorization} ${new URL(request.url, `http://${host}`).searchParams.get("query")?.slice(0, 6)}`;
  const turn = ((turns.get(client) ?? 0) + 1) % targets.length;
  turns.set(client, turn);
  buffer(request).then(
    (body) => forward(request, body, response, [...targets.slice(turn), ...targets.slice(0, turn)]),
    () => response.destroy(),
  );
});
server.listen(Number(port), host);
