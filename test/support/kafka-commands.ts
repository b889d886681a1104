import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { readCertificates, readEndpoints, readSecureKafka } from "@/lab";
import type { PlanStep } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { shellCommand } from "@/lib/wording/shell";
import { scratchFolder } from "./scratch-folder";

export const TOOL_CLASSES: Record<string, string> = {
  "kafka-acls.sh": "org.apache.kafka.tools.AclCommand",
  "kafka-log-dirs.sh": "org.apache.kafka.tools.LogDirsCommand",
  "kafka-topics.sh": "org.apache.kafka.tools.TopicCommand",
  "kafka-configs.sh": "kafka.admin.ConfigCommand",
  "kafka-get-offsets.sh": "org.apache.kafka.tools.GetOffsetShell",
  "kafka-consumer-groups.sh": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
};

export interface Terminal {
  folder: string;
  paste: (text: string) => Promise<string>;
  /** Pastes the commands of the plan's steps of these kinds. */
  follow: (run: Run, ...kinds: PlanStep["kind"][]) => Promise<void>;
  /** Puts a number where the lab's bad order has words, in the saved files. */
  mend: () => void;
}

/** A person's terminal: `rowtrace` and Kafka's scripts on the PATH, a config, and the docs' two files filled in for the lab's user. */
export function terminal(config = ""): Terminal {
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
  const rowtrace = shellCommand(process.execPath, fileURLToPath(new URL("../../bin/rowtrace.js", import.meta.url)));
  fs.writeFileSync(path.join(folder, "rowtrace"), `#!/bin/sh\nexec ${rowtrace} "$@"\n`, { mode: 0o755 });
  fs.writeFileSync(path.join(folder, "rowtrace.yaml"), config);
  const env = {
    ...process.env,
    ROWTRACE_DATA_DIR: path.join(folder, "store"),
    PATH: [folder, process.env.PATH].join(path.delimiter),
    CLASSPATH: fs.readFileSync(readEndpoints().java.classpathFile, "utf8").trim(),
  };
  const paste = async (text: string): Promise<string> =>
    (await promisify(execFile)("sh", ["-e", "-c", text], { cwd: folder, env, timeout: 120_000 })).stdout;
  const follow: Terminal["follow"] = async ({ plan, verdict }, ...kinds) => {
    for (const kind of kinds) {
      const commands = plan?.steps.flatMap((step) => (step.kind === kind && step.command) || []) ?? [];
      if (commands.length === 0) throw new Error(`The plan has no ${kind} command: ${verdict.headline}`);
      for (const command of commands) await paste(command);
    }
  };
  const mend = (): void => {
    for (const name of fs.readdirSync(folder).filter((one) => one.endsWith(".txt"))) {
      const file = path.join(folder, name);
      fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace('"2 boxes"', "2"));
    }
  };
  return { folder, paste, follow, mend };
}
