import { execFile, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { LAB_SOURCE_DIR, servicePath } from "../paths";
import { KAFKA_RELEASES, labVersions } from "../versions";
import { withLock } from "./lock";
import { startService } from "./processes";

const run = promisify(execFile);
const TARGET_DIR = path.join(LAB_SOURCE_DIR, "target");
const STAMP_FILE = path.join(TARGET_DIR, "sources.sha256");
const DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1";
const HOW_TO_INSTALL = [
  "  Debian, Ubuntu:  sudo apt-get install default-jdk-headless maven",
  "  Fedora:          sudo dnf install java-latest-openjdk-devel maven",
  "  macOS:           brew install openjdk maven",
].join("\n");

/** Small and quick to start, since several of these share a laptop. */
const JVM_FLAGS = [
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-Xshare:auto",
  "-XX:-UsePerfData",
  "-Djava.net.preferIPv4Stack=true",
  "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
  "-Dorg.slf4j.simpleLogger.showDateTime=true",
  "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
];

export const CLASSPATH_FILE: string = path.join(TARGET_DIR, "classpath.txt");
export const SINK_JAR: string = path.join(TARGET_DIR, "stand-in-sink.jar");

/** Java or Maven is missing; the message says how to get them. */
export class MissingToolError extends Error {}

function requireJava(): void {
  const { error, stderr } = spawnSync("java", ["-version"], { encoding: "utf8" });
  const major = error ? undefined : /version "(\d+)/.exec(stderr)?.[1];
  if (major !== undefined && Number(major) >= 17) return;
  const found = major === undefined ? "none is on the PATH" : "the one on the PATH is older";
  throw new MissingToolError(`The lab needs a JDK, version 17 or later, and ${found}.\n${HOW_TO_INSTALL}`);
}

function hashSources(): string {
  const sinkDir = path.join(LAB_SOURCE_DIR, "sink");
  const sources = fs.readdirSync(sinkDir, { recursive: true, encoding: "utf8" }).sort();
  const hash = createHash("sha256").update(fs.readFileSync(path.join(LAB_SOURCE_DIR, "pom.xml")));
  for (const source of sources) {
    const file = path.join(sinkDir, source);
    if (fs.statSync(file).isFile()) hash.update(source).update(fs.readFileSync(file));
  }
  return hash.digest("hex");
}

const classpath = (): string => fs.readFileSync(CLASSPATH_FILE, "utf8").trim();

function namesJars(classpathFile: string): boolean {
  const jars = (): string[] => fs.readFileSync(classpathFile, "utf8").trim().split(path.delimiter);
  return fs.existsSync(classpathFile) && jars().every((jar) => fs.existsSync(jar));
}

function isBuilt(sourcesHash: string): boolean {
  if (![STAMP_FILE, SINK_JAR].every((file) => fs.existsSync(file))) return false;
  return fs.readFileSync(STAMP_FILE, "utf8") === sourcesHash && namesJars(CLASSPATH_FILE);
}

async function runMaven(folder: string, goals: string[], signal?: AbortSignal): Promise<void> {
  try {
    await run("mvn", ["--batch-mode", "--quiet", ...goals], { cwd: folder, signal });
  } catch (error) {
    signal?.throwIfAborted();
    const { code, stdout = "", stderr = "" } = error as { code?: unknown; stdout?: string; stderr?: string };
    if (code === "ENOENT")
      throw new MissingToolError(`The lab needs Maven, and mvn is not on the PATH.\n${HOW_TO_INSTALL}`);
    throw new Error(`Maven failed on ${path.join(folder, "pom.xml")}:\n${stdout}${stderr}`, { cause: error });
  }
}

/** Fetches Kafka and builds the stand-in sink, unless that was done for these very sources. */
export async function prepareJava(progress: (message: string) => void, signal?: AbortSignal): Promise<void> {
  requireJava();
  const build = async (): Promise<void> => {
    const sourcesHash = hashSources();
    if (isBuilt(sourcesHash)) return;
    progress("Fetching Kafka and building the stand-in sink with Maven");
    fs.rmSync(path.join(TARGET_DIR, "classes"), { recursive: true, force: true });
    await runMaven(LAB_SOURCE_DIR, ["compile", "jar:jar", "dependency:build-classpath"], signal);
    fs.writeFileSync(STAMP_FILE, sourcesHash);
  };
  await withLock(path.join(TARGET_DIR, "build.lock"), build, signal);
}

/** The jars of these artifacts, each written GROUP:NAME:VERSION, and of all that they need. Fetched on first use. */
export async function mavenClasspath(artifacts: string[], signal?: AbortSignal): Promise<string> {
  const folder = path.join(
    TARGET_DIR,
    `jars-${createHash("sha256").update(artifacts.join()).digest("hex").slice(0, 12)}`,
  );
  const file = path.join(folder, "classpath.txt");
  const coordinates = (artifact: string): string => {
    const [group = "", name = "", version = ""] = artifact.split(":");
    return `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`;
  };
  const fetchJars = async (): Promise<void> => {
    if (namesJars(file)) return;
    const dependencies = artifacts.map((artifact) => `<dependency>${coordinates(artifact)}</dependency>`).join("");
    const project = `${coordinates("rowtrace.lab:jars:1")}<dependencies>${dependencies}</dependencies>`;
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, "pom.xml"), `<project><modelVersion>4.0.0</modelVersion>${project}</project>`);
    await runMaven(folder, [`${DEPENDENCY_PLUGIN}:build-classpath`, `-Dmdep.outputFile=${file}`], signal);
  };
  await withLock(`${folder}.lock`, fetchJars, signal);
  return fs.readFileSync(file, "utf8").trim();
}

/** The jars of the lab's brokers. */
export async function brokerClasspath(signal?: AbortSignal): Promise<string> {
  const release = KAFKA_RELEASES[labVersions().kafka];
  if (release === null) return classpath();
  return mavenClasspath([`org.apache.kafka:kafka_2.13:${release}`, "org.slf4j:slf4j-simple:1.7.36"], signal);
}

/** Runs a class, by default from the newest Kafka's jars, to its end and returns what it printed. */
export async function runJava(
  mainClass: string,
  args: string[],
  signal?: AbortSignal,
  jars: string = classpath(),
): Promise<string> {
  const env = { ...process.env, CLASSPATH: jars };
  return (await run("java", ["-Xmx256m", ...JVM_FLAGS, mainClass, ...args], { env, signal })).stdout;
}

export function writeProperties(service: string, properties: Record<string, string | number | boolean>): string {
  const file = servicePath(service, "server.properties");
  // Java reads these files as Latin-1, and a path may hold any character.
  const escape = (text: string): string =>
    text.replace(/[^ -[\]-~]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const lines = Object.entries(properties).map(([key, value]) => `${key}=${escape(String(value))}\n`);
  fs.mkdirSync(servicePath(service), { recursive: true });
  fs.writeFileSync(file, lines.join(""));
  return file;
}

export async function startJava(
  service: string,
  mainClass: string,
  propertiesFile: string,
  jars: string = classpath(),
): Promise<void> {
  const args = ["-Xms64m", "-Xmx512m", ...JVM_FLAGS, mainClass, propertiesFile];
  await startService(service, "java", args, { CLASSPATH: jars });
}
