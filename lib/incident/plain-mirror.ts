export const MIRROR_CAUSES: Record<string, string> = {};
