import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { SearchServer } from "../clients/search-server";
import { labPath, servicePath } from "../paths";
import { MissingToolError } from "./java";
import { withLock } from "./lock";
import { freePort, LOOPBACK } from "./ports";
import { describeProcess, servicePid, startService, waitUntilServing } from "./processes";
import { JVM_FLAGS, type SearchEngine } from "./search-engines";
import { isRoot, makeHome, NOBODY } from "./search-home";
import { distributionOf } from "./search-install";

/** Java 24 removed the security manager, which both servers install. */
const NEWEST_JAVA = 23;

const LOG_TO_CONSOLE = [
  "appender.console.type = Console",
  "appender.console.name = console",
  "appender.console.layout.type = PatternLayout",
  "appender.console.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1} %m%n",
  "rootLogger.level = warn",
  "rootLogger.appenderRef.console.ref = console",
];

/** Returns the lab's one node of the engine, which is installed and started if need be. */
export function ensureSearchServer(engine: SearchEngine): Promise<SearchServer> {
  const service = engine.kind;
  const urlFile = servicePath(service, "url.txt");
  return withLock(labPath(`${service}.lock`), async () => {
    const pidFile = servicePid(service) === undefined ? await start(engine, urlFile) : null;
    const server = new SearchServer(fs.readFileSync(urlFile, "utf8"), engine.logins?.writer);
    await waitUntilServing(service, () => server.ping());
    // Where a launcher started it, `down` has to wait for the server itself. The launcher ends with it.
    if (pidFile !== null) {
      fs.writeFileSync(servicePath(service, "process.json"), describeProcess(Number(fs.readFileSync(pidFile, "utf8"))));
    }
    return server;
  });
}

/** Returns the file that the server writes its process id to, before it listens. */
async function start(engine: SearchEngine, urlFile: string): Promise<string> {
  const java = findJava(engine);
  const distribution = await distributionOf(engine);
  const port = await freePort();
  const settings = {
    "cluster.name": "rowtrace-lab",
    "node.name": "search-1",
    "discovery.type": "single-node",
    "network.host": LOOPBACK,
    "http.port": port,
    "transport.port": await freePort(),
    "cluster.routing.allocation.disk.threshold_enabled": false,
    "indices.breaker.total.use_real_memory": false,
    ...engine.settings,
  };
  const home = makeHome(distribution, servicePath(engine.kind), {
    [`${engine.kind}.yml`]: stringify(settings),
    "log4j2.properties": LOG_TO_CONSOLE.join("\n"),
    ...engine.files,
  });
  fs.writeFileSync(urlFile, `http://${LOOPBACK}:${port}`);
  const tmp = path.join(home, "tmp");
  const pidFile = path.join(home, "logs", "server.pid");
  const folders = [`-Duser.dir=${home}`, `-Duser.home=${tmp}`, `-Djava.io.tmpdir=${tmp}`];
  const args = [...JVM_FLAGS, ...folders, ...engine.javaArguments(home), "--pidfile", pidFile];
  const asNobody = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", java, ...args];
  await (isRoot() ? startService(engine.kind, "setpriv", asNobody) : startService(engine.kind, java, args));
  return pidFile;
}

function findJava({ title, version }: SearchEngine): string {
  const named = process.env.LAB_SEARCH_JAVA_HOME ?? "";
  const java = named === "" ? "java" : path.join(named, "bin", "java");
  const { error, stderr } = spawnSync(java, ["-version"], { encoding: "utf8" });
  const major = error ? undefined : /version "(\d+)/.exec(stderr)?.[1];
  if (major !== undefined && Number(major) <= NEWEST_JAVA) return java;
  throw new MissingToolError(
    `${title} ${version} needs Java 17 to ${NEWEST_JAVA}, and ${java} ${major === undefined ? "does not run" : `is version ${major}`}. Set LAB_SEARCH_JAVA_HOME to such a JDK.`,
  );
}
