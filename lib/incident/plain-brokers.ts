export const BROKERS_CAUSES: Record<string, string> = {};
