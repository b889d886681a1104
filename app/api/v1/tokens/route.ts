import { readJson } from "@/app/_http/body";
import { created, route } from "@/app/_http/respond";
import { createToken, listTokens } from "@/lib/access/verbs/grants";

export const GET = route(async ({ ctx }) => ({ tokens: await listTokens(ctx) }));

export const POST = route(async ({ ctx, request }) => created(await createToken(ctx, await readJson(ctx, request))));
