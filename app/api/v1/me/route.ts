import { respond } from "@/app/_http/respond";
import { meSchema } from "@/lib/model/actor";
import { requireMember } from "@/lib/service/access";

export function GET(): Promise<Response> {
  return respond((ctx) => Promise.resolve(Response.json(meSchema.parse(requireMember(ctx)))));
}
