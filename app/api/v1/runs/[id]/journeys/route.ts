import { route } from "@/app/_http/respond";
import { listJourneys } from "@/lib/runs/verbs/list-runs";

export const GET = route<"id">(({ ctx, request, id }) => {
  const { bucket, search, page, limit, sort, order } = Object.fromEntries(new URL(request.url).searchParams);
  const number = (text: string | undefined): number | undefined => (text === undefined ? undefined : Number(text));
  const query = { bucket, search, sort, order, page: number(page), limit: number(limit) };
  return listJourneys(ctx, id, query);
});
