export const INDEX_CAUSES: Record<string, string> = {};
