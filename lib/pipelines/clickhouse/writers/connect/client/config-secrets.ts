import { HIDDEN, secretsWithin, type Redactor } from "@/lib/core/evidence/redaction";

// Connect returns a config as it was submitted, and a secret can sit under any key. So a value is shown only if its
// key is known to be harmless.
const SHOWN_KEYS = [
  /^(name|connector\.class|tasks\.max|topics|topics\.regex|hostname|port|ssl|database|username|client_version)$/,
  /^(topic2TableMap|enableDbTopicSplit|dbTopicSplitChar|exactlyOnce|zkDatabase|zkPath|keeperOnCluster)$/,
  /^(tolerateStateMismatch|ignorePartitionsWhenBatching|suppressTableExistenceException|reportInsertedOffsets)$/,
  /^(bufferCount|bufferFlushTime|retryCount|timeoutSeconds|tableRefreshInterval|bypass[A-Z]\w+|auto\.evolve)$/,
  /^(clickhouseSettings|errorsTolerance|error\.tolerance|errors\.(tolerance|retry\.timeout|log\.enable))$/,
  /^errors\.deadletterqueue\.(topic\.name|topic\.replication\.factor|context\.headers\.enable)$/,
  /^(key|value|header)\.converter(\.schemas\.enable)?$/,
  /^consumer\.override\.(group\.id|group\.protocol|isolation\.level|auto\.offset\.reset|(max|fetch)\.[a-z.]+)$/,
  /^(input\.(data|key)\.format|max\.poll\.(records|interval\.ms)|kafka\.auth\.mode|auto\.restart\.on\.user\.error)$/,
  /^(debeziumCDCEnabled|insertFormat|transforms\.[^.]+\.(delete\.(tombstone\.)?handling\.mode|add\.fields(\.prefix)?))$/,
  /^(transforms|predicates)(\.[^.]+\.(type|predicate|negate|regex|replacement|pattern|name|field))?$/,
];
const SECRET_KEY = /password|passwd|pwd|secret|token|credential|jaas|user\.info|(api|access|private|keystore).?key/i;

/** Learns the config's secrets, so that they also vanish from stack traces, and gives the rows that may be stored. */
export function disclosable(config: Record<string, string>, redactor: Redactor): [string, string][] {
  const isShown = (key: string): boolean => SHOWN_KEYS.some((pattern) => pattern.test(key));
  const inTheOpen = Object.entries(config).flatMap(([key, value]) => (isShown(key) ? [value] : []));
  // Under an innocent key, only a long value that is no plain word or number, and no name shown elsewhere, is suspect.
  const looksSecret = (value: string): boolean =>
    value.length >= 8 &&
    !/^([a-z_.]+|[A-Z_]+|[\d.]+|\*+)$/.test(value) &&
    !inTheOpen.some((open) => open.includes(value));
  return Object.entries(config)
    .map(([key, value]): [string, string] => {
      const shown = isShown(key);
      if (!shown && (SECRET_KEY.test(key) ? !/^(true|false|\*+)$/i.test(value) : looksSecret(value)))
        redactor.learn(value);
      for (const secret of secretsWithin(value)) redactor.learn(secret);
      return [key, shown ? value : HIDDEN];
    })
    .sort();
}

// A quote or a space can end a password early, and Kafka's JAAS parser then names the rest. No config holds that piece
// as a value, and the line may be the worker's own, which Rowtrace never sees.
const JAAS_COMPLAINT = /(Value not specified for key|Invalid login module control flag) '.*'/g;

/** A connector's or a task's stack trace, fit to be stored. */
export function disclosableTrace(trace: string, redactor: Redactor): string {
  return redactor.clean(trace.replace(JAAS_COMPLAINT, `$1 '${HIDDEN}'`));
}
