import { viewPath } from "@/components/run/views";
import type { JourneyFilter } from "@/lib/model/journey-page";

export function journeysPath(runId: string, { bucket, search }: JourneyFilter, page = 1): string {
  return viewPath(runId, "ids", { bucket, search, page: page > 1 ? String(page) : null });
}
