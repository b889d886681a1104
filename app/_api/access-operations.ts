import { z } from "zod";
import { createToken, listTokens, newTokenInputSchema, revokeToken } from "@/lib/access/verbs/grants";
import { meSchema } from "@/lib/model/actor";
import { auditEntrySchema } from "@/lib/model/audit";
import { newTokenSchema, tokenSchema } from "@/lib/model/sign-in";
import { auditFilterSchema, listAudit, requireMember } from "@/lib/service/access";
import { JSON_TYPE, withoutBlanks, type Operation } from "./operation";

export const ACCESS_OPERATIONS: Operation[] = [
  {
    route: "GET /me",
    id: "getMe",
    summary: "Find out as whom this request counts",
    who: "member",
    replies: { 200: { means: "The name and the role.", json: meSchema } },
    handle: ({ ctx }) => meSchema.parse(requireMember(ctx)),
  },
  {
    route: "GET /tokens",
    id: "listTokens",
    summary: "List the API tokens",
    replies: { 200: { means: "Without their secrets.", json: z.object({ tokens: z.array(tokenSchema) }) } },
    handle: async ({ ctx }) => ({ tokens: await listTokens(ctx) }),
  },
  {
    route: "POST /tokens",
    id: "createToken",
    summary: "Make an API token. A token cannot do this",
    body: { [JSON_TYPE]: newTokenInputSchema },
    replies: { 201: { means: "`secret` is never shown again.", json: newTokenSchema } },
    handle: ({ ctx, body }) => createToken(ctx, body),
  },
  {
    route: "DELETE /tokens/{id}",
    id: "revokeToken",
    summary: "Revoke an API token",
    replies: { 200: { means: "The token, revoked.", json: tokenSchema } },
    handle: ({ ctx, id }) => revokeToken(ctx, id),
  },
  {
    route: "GET /audit",
    id: "listAudit",
    summary: "Read the audit log, newest first",
    query: auditFilterSchema,
    replies: { 200: { means: "One page.", json: z.object({ entries: z.array(auditEntrySchema) }) } },
    handle: async ({ ctx, query }) => ({ entries: await listAudit(ctx, withoutBlanks(query)) }),
  },
];
