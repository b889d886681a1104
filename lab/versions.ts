import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { labPath } from "./paths";

/**
 * For each ClickHouse, the release of chDB on PyPI that holds its whole server. Null for the engine in npm's chDB, which
 * runs only as `clickhouse local`: that has no replication and no queue for asynchronous inserts.
 */
export const CLICKHOUSE_WHEELS = { "26.7": null, "25.8": "3.7.2", "24.8": "3.1.2" } as const;

/** For each broker, its release on Maven. Null for the one in lab/pom.xml, which Connect always runs on. */
export const KAFKA_RELEASES = { "4.3": null, "3.7": "3.7.2" } as const;

const namesOf = <Name extends string>(table: Record<Name, unknown>): Name[] => Object.keys(table) as Name[];

const versionsSchema = z.object({
  clickhouse: z.enum(namesOf(CLICKHOUSE_WHEELS)),
  kafka: z.enum(namesOf(KAFKA_RELEASES)),
});

export type Versions = z.infer<typeof versionsSchema>;

export const NEWEST: Versions = { clickhouse: "26.7", kafka: "4.3" };
export const NEWEST_WHOLE_SERVER: Versions["clickhouse"] = "25.8";

const file = (): string => labPath("services", "versions.json");

/** What the lab runs. Servers that start later, for one scenario or test, are of the same versions. */
export function labVersions(): Versions {
  return fs.existsSync(file()) ? versionsSchema.parse(JSON.parse(fs.readFileSync(file(), "utf8"))) : NEWEST;
}

export function recordVersions(versions: Versions): void {
  fs.mkdirSync(path.dirname(file()), { recursive: true });
  fs.writeFileSync(file(), JSON.stringify(versions));
}

export const isWholeServer = ({ clickhouse }: Versions = labVersions()): boolean =>
  CLICKHOUSE_WHEELS[clickhouse] !== null;

/** Such as `system.query_log*`. They came in 24.10. */
export const takesWildcardGrants = (): boolean => !labVersions().clickhouse.startsWith("24.");

/** The error mode of Kafka tables by that name came in 25.8. */
export const hasDeadLetterQueue = (): boolean => !labVersions().clickhouse.startsWith("24.");
