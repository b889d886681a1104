import { route } from "@/app/_http/respond";
import { meSchema } from "@/lib/model/actor";
import { requireMember } from "@/lib/service/access";

export const GET = route(({ ctx }) => meSchema.parse(requireMember(ctx)));
