import { route } from "@/app/_http/respond";
import { checkServer } from "@/lib/setup/verbs/doctor";

/** A POST although it stores nothing: it queries the sources, which a page on another site must not set off. */
export const POST = route(({ ctx, request }) => {
  const pipeline = new URL(request.url).searchParams.get("pipeline");
  return checkServer(ctx, pipeline, request.signal);
});
