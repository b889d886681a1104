export const ADAPTER_LOG_CAUSES: Record<string, string> = {
  "consumer.log-failures": "The loader's attempts to update the search index failed.",
  "consumer.log-acknowledged": "The loader gave up on some batches, and marked them as done.",
  "consumer.log-growing-bulk": "The loader kept resending one bad record, which made later batches fail too.",
  "consumer.log-not-loaded": "The part of the loader that writes to the search index did not start.",
};
