export const INDEX_CAUSES: Record<string, string> = {
  "consumer.switched-off": "The loader is switched off.",
  "index.missing": "The search index lacks some rows, or has old versions of them.",
  "index.mapping-conflict": "Some rows hold a value that the search index is not set up to take.",
};
