import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { OpenSearch } from "../clients/opensearch";
import { labPath, servicePath } from "../paths";
import { MissingToolError } from "./java";
import { withLock } from "./lock";
import { isRoot, makeHome, NOBODY } from "./opensearch-home";
import { openSearchHome } from "./opensearch-install";
import { freePort, LOOPBACK } from "./ports";
import { servicePid, startService, waitUntilServing } from "./processes";

export const OPENSEARCH_SERVICE = "opensearch";

/** Java 24 removed the security manager, which OpenSearch 2 installs. */
const NEWEST_JAVA = 23;

const JVM_FLAGS = [
  "-Xms128m",
  "-Xmx512m",
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-XX:-UsePerfData",
  "-Xshare:auto",
  "-Dfile.encoding=UTF-8",
  "-Djava.awt.headless=true",
  "-Djava.locale.providers=SPI,COMPAT",
  "-Djava.net.preferIPv4Stack=true",
  "-Djava.security.manager=allow",
  "-Djna.nosys=true",
  "-Dio.netty.noUnsafe=true",
  "-Dio.netty.noKeySetOptimization=true",
  "-Dlog4j.shutdownHookEnabled=false",
  "-Dlog4j2.disable.jmx=true",
  "-Dopensearch.distribution.type=tar",
  "-Dopensearch.bundled_jdk=false",
];

/** Returns the lab's one-node OpenSearch, which is installed and started if need be. */
export function ensureOpenSearch(): Promise<OpenSearch> {
  const urlFile = servicePath(OPENSEARCH_SERVICE, "url.txt");
  return withLock(labPath("opensearch.lock"), async () => {
    if (servicePid(OPENSEARCH_SERVICE) === undefined) await start(urlFile);
    const server = new OpenSearch(fs.readFileSync(urlFile, "utf8"));
    await waitUntilServing(OPENSEARCH_SERVICE, () => server.ping());
    return server;
  });
}

async function start(urlFile: string): Promise<void> {
  const java = findJava();
  const port = await freePort();
  const home = makeHome(await openSearchHome(), servicePath(OPENSEARCH_SERVICE), {
    "cluster.name": "rowtrace-lab",
    "node.name": "search-1",
    "discovery.type": "single-node",
    "network.host": LOOPBACK,
    "http.port": port,
    "transport.port": await freePort(),
    "cluster.routing.allocation.disk.threshold_enabled": false,
    "indices.breaker.total.use_real_memory": false,
  });
  fs.writeFileSync(urlFile, `http://${LOOPBACK}:${port}`);
  const args = [
    ...JVM_FLAGS,
    `-Duser.dir=${home}`,
    `-Duser.home=${path.join(home, "tmp")}`,
    `-Djava.io.tmpdir=${path.join(home, "tmp")}`,
    `-Dopensearch.path.home=${home}`,
    `-Dopensearch.path.conf=${path.join(home, "config")}`,
    ...["-cp", path.join(home, "lib", "*"), "org.opensearch.bootstrap.OpenSearch"],
  ];
  const asNobody = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", java, ...args];
  await (isRoot()
    ? startService(OPENSEARCH_SERVICE, "setpriv", asNobody)
    : startService(OPENSEARCH_SERVICE, java, args));
}

function findJava(): string {
  const named = process.env.OPENSEARCH_JAVA_HOME ?? "";
  const java = named === "" ? "java" : path.join(named, "bin", "java");
  const { error, stderr } = spawnSync(java, ["-version"], { encoding: "utf8" });
  const major = error ? undefined : /version "(\d+)/.exec(stderr)?.[1];
  if (major !== undefined && Number(major) <= NEWEST_JAVA) return java;
  throw new MissingToolError(
    `OpenSearch 2 needs Java 17 to ${NEWEST_JAVA}, and ${java} ${major === undefined ? "does not run" : `is version ${major}`}. Set OPENSEARCH_JAVA_HOME to such a JDK.`,
  );
}
