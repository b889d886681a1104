import { route } from "@/app/_http/respond";
import { revokeToken } from "@/lib/access/verbs/grants";

export const DELETE = route<"id">(({ ctx, id }) => revokeToken(ctx, id));
