import type { Audience } from "@/lib/model/share";

export const AUDIENCE_LABELS: Record<Audience, string> = { manager: "Manager", engineer: "Engineer" };
