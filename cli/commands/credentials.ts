import type { Command } from "commander";
import { createToken, listTokens, revokeToken } from "@/lib/access/verbs/grants";
import { hashNewPassword } from "@/lib/access/verbs/sign-in";
import type { Token } from "@/lib/model/sign-in";
import { ServiceError } from "@/lib/service/errors";
import { CONFIG_HELP, findConfigFile, readInputFile, STORE_CONFIG_HELP } from "../files";
import { neutralise } from "../render/layout";
import { withContext, withStore, type CommonOptions } from "../run-command";
import { Terminal } from "../terminal";

const HEADINGS = ["ID", "STATUS", "ROLE", "EXPIRES", "LAST USED", "MADE BY", "LABEL"];

const minuteOf = (instant: string | null): string => (instant ? `${instant.slice(0, 16)}Z` : "never");

function renderTokens(tokens: Token[]): string {
  if (tokens.length === 0) return "There are no tokens. Make one with: rowtrace token create --label TEXT";
  const rows = [
    HEADINGS,
    ...tokens.map(({ id, status, role, expiresAt, lastUsedAt, createdBy, label }) =>
      [id, status, role, minuteOf(expiresAt), minuteOf(lastUsedAt), createdBy, label].map(neutralise),
    ),
  ];
  const widths = HEADINGS.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}

export function addTokenCommands(program: Command): void {
  const token = program.command("token").description("make, list and revoke API tokens");
  token
    .command("create")
    .description("make a token and print it, this once")
    .requiredOption("--label <text>", "what will use it")
    .option("--role <role>", "investigator or viewer", "viewer")
    .option("--expires-in <duration>", "such as 90d (default: never)")
    .option("--json", "print it with its id, as one JSON object")
    .option("--config <file>", STORE_CONFIG_HELP)
    .action(create);
  token
    .command("list")
    .description("list every token, newest first")
    .option("--config <file>", CONFIG_HELP)
    .option("--json", "print them as a JSON list")
    .action(list);
  token
    .command("revoke")
    .description("stop a token, from its next request on")
    .argument("<id>", "as `rowtrace token list` shows it")
    .option("--config <file>", STORE_CONFIG_HELP)
    .action((id: string, { config }: CommonOptions) =>
      withStore(config, async (ctx) => {
        console.log(`The token for ${neutralise((await revokeToken(ctx, id)).label)} is revoked.`);
      }),
    );
}

async function create({ config, json, ...wanted }: CommonOptions): Promise<void> {
  await withStore(config, async (ctx) => {
    const token = await createToken(ctx, wanted);
    console.log(json ? JSON.stringify(token) : token.secret);
    console.error(
      `Made ${token.role} token ${token.id}, for the server that uses ${ctx.store.location}. It cannot be shown again.`,
    );
  });
}

async function list({ config, json }: CommonOptions): Promise<void> {
  await withContext({ configFile: findConfigFile(config) }, async (ctx) => {
    const tokens = await listTokens(ctx);
    console.log(json ? JSON.stringify(tokens) : renderTokens(tokens));
    if (!ctx.config.signIn && tokens.some(({ status }) => status === "orphaned")) {
      console.error("No signIn was read, so people's tokens show as orphaned. Give the server's config with --config.");
    }
  });
}

const MOST_PIPED_BYTES = 65_536;

export function addHashPasswordCommand(program: Command): void {
  program
    .command("hash-password")
    .description("print an account's passwordHash, for a password that is typed or piped in")
    .action(async () => {
      const password = process.stdin.isTTY ? await askTwice() : await readInputFile("-", null, MOST_PIPED_BYTES);
      console.log(await hashNewPassword(password));
    });
}

async function askTwice(): Promise<string> {
  const terminal = new Terminal();
  try {
    const password = await terminal.askHidden("Password: ");
    if ((await terminal.askHidden("Again: ")) !== password)
      throw new ServiceError("invalid", "The two differ. Run this again.");
    return password;
  } finally {
    terminal.close();
  }
}
