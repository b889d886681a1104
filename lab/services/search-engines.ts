import path from "node:path";
import type { Login } from "../clients/search-server";
import { searchUser, USER_FILES } from "./search-users";

/** All that differs between the two search servers. */
export interface SearchEngine {
  /** The name of the service, the `kind` of a connection to it, and the start of its files' names. */
  kind: "opensearch" | "elasticsearch";
  title: string;
  version: string;
  /** The type of the error for a document that does not fit the mapping. */
  misfitError: string;
  /** Where it asks for a password: who may do anything, and who has just what Rowtrace needs. */
  logins?: { writer: Login; reader: Login };
  settings: Record<string, unknown>;
  /** Further files for its `config` folder. */
  files: Record<string, string>;
  /** The arguments to `java` that start it from `home`. */
  javaArguments: (home: string) => string[];
}

/** Small and quick to start, since they share a laptop with the rest of the lab. */
export const JVM_FLAGS: readonly string[] = [
  "-Xms128m",
  "-Xmx512m",
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-XX:-UsePerfData",
  "-Xshare:auto",
  "-Djava.net.preferIPv4Stack=true",
];

export const OPENSEARCH: SearchEngine = {
  kind: "opensearch",
  title: "OpenSearch",
  version: "2.19.1",
  misfitError: "mapper_parsing_exception",
  settings: {},
  files: {},
  javaArguments: (home) => [
    "-Dfile.encoding=UTF-8",
    "-Djava.awt.headless=true",
    "-Djava.locale.providers=SPI,COMPAT",
    "-Djava.security.manager=allow",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dopensearch.distribution.type=zip",
    "-Dopensearch.bundled_jdk=false",
    `-Dopensearch.path.home=${home}`,
    `-Dopensearch.path.conf=${path.join(home, "config")}`,
    ...["-cp", path.join(home, "lib", "*"), "org.opensearch.bootstrap.OpenSearch"],
  ],
};

export const ELASTICSEARCH: SearchEngine = {
  kind: "elasticsearch",
  title: "Elasticsearch",
  version: "8.15.3",
  misfitError: "document_parsing_exception",
  logins: { writer: searchUser("lab"), reader: searchUser("rowtrace") },
  // This distribution has no GeoIP, monitoring or ML module, so only its telemetry could call out.
  settings: {
    "telemetry.metrics.enabled": false,
    "telemetry.tracing.enabled": false,
    // Saying so keeps it from turning TLS on.
    "xpack.security.enabled": true,
  },
  files: { ...USER_FILES, "jvm.options": [...JVM_FLAGS, "-Djava.io.tmpdir=${ES_TMPDIR}"].join("\n") },
  // The server takes its settings from this launcher alone, which starts it as a second process.
  javaArguments: (home) => [
    "-Dcli.name=server",
    "-Dcli.libs=lib/tools/server-cli",
    "-Des.distribution.type=zip",
    `-Des.path.home=${home}`,
    `-Des.path.conf=${path.join(home, "config")}`,
    "-cp",
    [path.join(home, "lib", "*"), path.join(home, "lib", "cli-launcher", "*")].join(path.delimiter),
    "org.elasticsearch.launcher.CliToolLauncher",
  ],
};

export const SEARCH_ENGINES: readonly SearchEngine[] = [OPENSEARCH, ELASTICSEARCH];
