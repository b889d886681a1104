import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { readCertificates, readEndpoints, readSecureKafka } from "@/lab";
import { scratchFolder } from "./scratch-folder";

export const TOOL_CLASSES: Record<string, string> = {
  "kafka-acls.sh": "org.apache.kafka.tools.AclCommand",
  "kafka-log-dirs.sh": "org.apache.kafka.tools.LogDirsCommand",
  "kafka-topics.sh": "org.apache.kafka.tools.TopicCommand",
  "kafka-configs.sh": "kafka.admin.ConfigCommand",
  "kafka-get-offsets.sh": "org.apache.kafka.tools.GetOffsetShell",
  "kafka-consumer-groups.sh": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
};

/** A person's terminal: Kafka's scripts on the PATH, and the docs' two files filled in for the lab's user. */
export function terminal(): { folder: string; paste: (text: string) => Promise<string> } {
  const folder = scratchFolder();
  const page = fs.readFileSync(new URL("../../docs/kafka-security.md", import.meta.url), "utf8");
  for (const [, file = "", text = ""] of page.matchAll(/```properties\n# (events\.\S+)\n(.*?)```/gs)) {
    const filled = text
      .replace("PASSWORD", readSecureKafka().password)
      .replace("/etc/kafka/ca.pem", readCertificates().ca);
    // Debian's kcat cannot do SCRAM with Kafka 4, as the page says.
    fs.writeFileSync(
      path.join(folder, file),
      file.includes("kcat") ? filled.replace("SCRAM-SHA-512", "PLAIN") : filled,
    );
  }
  for (const [script, mainClass] of Object.entries(TOOL_CLASSES)) {
    const body = `#!/bin/sh\nexec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${mainClass} "$@"\n`;
    fs.writeFileSync(path.join(folder, script), body, { mode: 0o755 });
  }
  const env = {
    ...process.env,
    PATH: [folder, process.env.PATH].join(path.delimiter),
    CLASSPATH: fs.readFileSync(readEndpoints().java.classpathFile, "utf8").trim(),
  };
  const paste = async (text: string): Promise<string> =>
    (await promisify(execFile)("sh", ["-e", "-c", text], { cwd: folder, env, timeout: 120_000 })).stdout;
  return { folder, paste };
}
