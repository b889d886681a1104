import { readJson } from "@/app/_http/body";
import { respond } from "@/app/_http/respond";
import { createToken, listTokens } from "@/lib/access/verbs/grants";

export function GET(): Promise<Response> {
  return respond(async (ctx) => Response.json({ tokens: await listTokens(ctx) }));
}

export function POST(request: Request): Promise<Response> {
  return respond(async (ctx) => Response.json(await createToken(ctx, await readJson(ctx, request)), { status: 201 }));
}
