export const BROKERS_CAUSES: Record<string, string> = {
  "kafka.log-cut": "The message queue lost some records that it had already accepted.",
  "kafka.disk-failed": "A disk of the message queue has failed.",
  "kafka.stale-producer": "The sending system keeps writing to a failed disk, so some of its records do not arrive.",
};
