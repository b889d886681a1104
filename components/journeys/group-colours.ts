import { BUCKET_COLOURS } from "@/components/verdict/buckets";
import type { JourneyGroup } from "@/lib/model/journey";

export const GROUP_COLOURS: Record<JourneyGroup, string> = { ...BUCKET_COLOURS, outside: "var(--color-line-strong)" };
