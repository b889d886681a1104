import { readJson } from "@/app/_http/body";
import { created, route } from "@/app/_http/respond";
import { createShare, listShares } from "@/lib/access/verbs/grants";

export const GET = route<"id">(async ({ ctx, id }) => ({ shares: await listShares(ctx, { kind: "incident", id }) }));

export const POST = route<"id">(async ({ ctx, request, id }) =>
  created(await createShare(ctx, { kind: "incident", id }, await readJson(ctx, request))),
);
