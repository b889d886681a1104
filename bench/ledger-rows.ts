import type { ClickHouseNode } from "@/lab/clients/clickhouse";
import { DATABASE } from "@/lab/services/clickhouse";
import { BATCH_EVERY_MS, BATCH_ROWS, PARTITIONS, type History, type LoggedInsert } from "./ledger-history";

const BATCHES_A_STATEMENT = 500_000;
const PARTS_A_MERGE = 20;
const LONGEST_STATEMENT_MS = 300_000;

const at = (ms: string): string => `fromUnixTimestamp64Milli(toInt64(${ms}))`;
const times = (ms: string): string => `toDate(${at(ms)}), toDateTime(${at(ms)}), ${at(ms)}`;
const TIMES = "event_date, event_time, event_time_microseconds";
const QUERY_COLUMNS = `${TIMES}, type, query_start_time, query_start_time_microseconds, query_id,
  is_initial_query, initial_query_id, initial_query_start_time, initial_query_start_time_microseconds, query_kind,
  query, current_database, tables, user, exception_code, exception, written_rows, Settings`;

/** Writes the rows that the server would have logged. `source` gives a `LoggedInsert` and a `block` number in each row. */
async function log(node: ClickHouseNode, table: string, source: string, queryLog = "system.query_log"): Promise<void> {
  const run = (statement: string) => node.run(statement, {}, LONGEST_STATEMENT_MS);
  await run(`
    INSERT INTO ${queryLog} (${QUERY_COLUMNS})
    SELECT ${times("startedMs + if(row = 'QueryStart', 0, tookMs)")}, row, ${at("startedMs")}, ${at("startedMs")}, id,
      initialId = id, initialId, ${at("initialMs")}, ${at("initialMs")}, 'Insert',
      'INSERT INTO \`${table}\` FORMAT JSONEachRow ', '${DATABASE}',
      if(row = 'ExceptionBeforeStart', [], ['${DATABASE}.${table}']), 'sink',
      if(row LIKE 'Exception%', 27, 0), if(row LIKE 'Exception%', 'Code: 27. DB::Exception: Cannot parse input', ''),
      if(row = 'QueryStart', 0, partRows + deduplicatedRows),
      map('send_progress_in_http_headers', '1', 'log_queries', '1', 'async_insert', '0',
        'insert_deduplication_token', token, 'input_format_skip_unknown_fields', '1', 'date_time_input_format', 'best_effort')
    FROM (${source}) ARRAY JOIN logged AS row`);
  await run(`
    INSERT INTO system.part_log (${TIMES}, event_type, query_id, database, table, part_name, partition_id, rows,
      size_in_bytes, error)
    SELECT ${times("startedMs + tookMs - 1")}, 'NewPart', id, '${DATABASE}', '${table}',
      concat('all_', toString(block), '_', toString(block), '_0'), 'all', part.1, part.1 * 40, part.2
    FROM (${source}) ARRAY JOIN arrayFilter(one -> one.1 > 0, [(partRows, 0), (deduplicatedRows, 389)]) AS part`);
}

/** Each part gets the next block number after `lastBlock`. */
export async function logInserts(
  nodes: ClickHouseNode[],
  table: string,
  inserts: LoggedInsert[],
  lastBlock = 0,
): Promise<void> {
  const columns = `id String, initialId String, initialMs Int64, token String, startedMs Int64, tookMs Int64,
    logged Array(String), partRows UInt64, deduplicatedRows UInt64, block UInt64`;
  const rows = inserts.map(({ initial, ...insert }, index) => ({
    ...insert,
    initialId: initial?.id ?? insert.id,
    initialMs: initial?.startedMs ?? insert.startedMs,
    block: lastBlock + index + 1,
  }));
  for (const [index, node] of nodes.entries()) {
    const own = JSON.stringify(rows.filter((row) => row.node === index));
    if (own !== "[]") await log(node, table, `SELECT * FROM format(JSONEachRow, '${columns}', '${own}')`);
  }
}

/** Writing query_log's 70 other columns would take ten times as long, so its parts are made without them and attached. */
async function fillQueryLog(node: ClickHouseNode, fill: (table: string) => Promise<void>): Promise<void> {
  const staging = `${DATABASE}.staging`;
  const filled = QUERY_COLUMNS.split(/,\s+/);
  const columns = await node.rows<{ name: string; type: string }>(
    "SELECT name, type FROM system.columns WHERE database = 'system' AND table = 'query_log' AND default_kind != 'ALIAS'",
  );
  const others = columns.filter(({ name }) => !filled.includes(name));
  const [log] = await node.rows<{ engine_full: string }>(
    "SELECT engine_full FROM system.tables WHERE database = 'system' AND name = 'query_log'",
  );
  await node.run(
    `CREATE TABLE ${staging} ENGINE = ${log?.engine_full ?? ""} EMPTY AS SELECT ${QUERY_COLUMNS} FROM system.query_log`,
  );
  // Merges would take the cores from whichever side is being measured.
  await node.run("SYSTEM STOP MERGES");
  await fill(staging);
  await node.run(`ALTER TABLE ${staging} ${others.map(({ name, type }) => `ADD COLUMN \`${name}\` ${type}`).join()}`);
  await node.run(`ALTER TABLE system.query_log ATTACH PARTITION ALL FROM ${staging}`);
  await node.run(`DROP TABLE ${staging}`);
}

/** The ordinary batches go to either node at random, and their parts are merged. */
export async function logHistory(nodes: ClickHouseNode[], table: string, history: History): Promise<void> {
  const { topic, batches, firstMs, planted } = history;
  const fill = async (node: ClickHouseNode, index: number, queryLog: string): Promise<void> => {
    for (let from = 0; from < batches; from += BATCHES_A_STATEMENT) {
      const ordinary = `
        SELECT toString(reinterpretAsUUID(murmurHash3_128(number))) AS id, id AS initialId,
          ${firstMs} + number * ${BATCH_EVERY_MS} AS startedMs, startedMs AS initialMs, 3 + number % 40 AS tookMs,
          intDiv(number, ${PARTITIONS}) * ${BATCH_ROWS} AS first,
          concat('${topic}-', toString(number % ${PARTITIONS}), '-', toString(first), '-', toString(first + ${BATCH_ROWS - 1})) AS token,
          ['QueryStart', 'QueryFinish'] AS logged, ${BATCH_ROWS} AS partRows, 0 AS deduplicatedRows, number + 1 AS block
        FROM numbers(${from}, ${Math.min(BATCHES_A_STATEMENT, batches - from)})
        WHERE intHash64(number) % ${nodes.length} = ${index} AND number NOT IN (${[-1, ...planted].join()})`;
      await log(node, table, ordinary, queryLog);
      await node.run(`
        INSERT INTO system.part_log (${TIMES}, event_type, database, table, part_name, partition_id, rows, read_rows, merged_from)
        SELECT ${times("max(startedMs) + 1000")}, 'MergeParts', '${DATABASE}', '${table}',
          concat('all_', toString(min(block)), '_', toString(max(block)), '_1'), 'all', sum(partRows), sum(partRows),
          groupArray(concat('all_', toString(block), '_', toString(block), '_0'))
        FROM (${ordinary}) GROUP BY intDiv(block, ${PARTS_A_MERGE})`);
    }
  };
  await Promise.all(nodes.map((node, index) => fillQueryLog(node, (queryLog) => fill(node, index, queryLog))));
  await logInserts(nodes, table, history.inserts, batches);
}
