export const ADAPTER_LOG_CAUSES: Record<string, string> = {};
