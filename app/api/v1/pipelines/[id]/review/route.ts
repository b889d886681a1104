import { route } from "@/app/_http/respond";
import { reviewPipeline } from "@/lib/setup/verbs/doctor";

/** A POST although it stores nothing: it queries the sources, which a page on another site must not set off. */
export const POST = route<"id">(({ ctx, request, id }) => reviewPipeline(ctx, id, request.signal));
