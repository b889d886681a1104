import { route } from "@/app/_http/respond";
import { revokeShare } from "@/lib/access/verbs/grants";

export const DELETE = route<"id">(({ ctx, id }) => revokeShare(ctx, id));
