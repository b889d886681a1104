import type { SearchServer, SearchDocument } from "../clients/search-server";
import { failureAtBatchEnd, failureAtRow, type AdapterLog } from "./canal-log";
import type { AdapterSettings, FlatMessage, Row } from "./canal-settings";

const MAX_BATCH_SIZE = 1000;
const NUMERIC = /^(tiny|small|medium|big)?int|^(decimal|double|float)/;
const TRACED: Record<string, string> = {
  INSERT: "Single table insert to es index",
  UPDATE: "Main table update to es index",
  DELETE: "Main table delete es index",
};

const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Turns rows into bulk actions, with the fault of the real adapter: a bulk that fails is not emptied. */
export class IndexWriter {
  private bulk: object[][] = [];

  constructor(
    private readonly settings: AdapterSettings,
    private readonly search: SearchServer,
    private readonly log: AdapterLog,
  ) {}

  /** One attempt at a batch. The first failure ends it, so the rows after that one are never looked at. */
  async sync(messages: FlatMessage[]): Promise<boolean> {
    const { database, table } = this.settings;
    for (const message of messages) {
      if (message.isDdl || message.database !== database || message.table !== table) continue;
      if (!(await this.syncMessage(message))) return false;
    }
    try {
      await this.commit();
      return true;
    } catch (error) {
      this.log.write("worker", "ERROR", "processor", failureAtBatchEnd(reasonOf(error)));
      return false;
    }
  }

  private async syncMessage(message: FlatMessage): Promise<boolean> {
    const { topic: destination, group: groupId, index } = this.settings;
    const { data, database, es, isDdl, old, pkNames, sql, table, ts, type } = message;
    try {
      for (const [position, row] of (data ?? []).entries()) {
        const id = (pkNames ?? []).map((column) => row[column]).join("_");
        const where = `destination:${destination}, table: ${table}, index: ${index}, id: ${id}`;
        this.log.write("worker", "TRACE", "sync", `${TRACED[type] ?? type}, ${where}`);
        this.bulk.push(this.action(message, id, row, old?.[position] ?? {}));
        if (this.bulk.length >= MAX_BATCH_SIZE) await this.commit();
      }
    } catch (error) {
      const names = `destination='${destination}', database='${database}', table='${table}', type='${type}'`;
      const dml = `Dml{${names}, es=${es}, ts=${ts}, sql='${sql}', data=${javaList(data)}, old=${javaList(old)}}`;
      this.log.write("worker", "ERROR", "sync", `sync error, es index: ${index}, DML : ${dml}`);
      this.log.write("worker", "ERROR", "processor", failureAtRow(reasonOf(error), type.toLowerCase()));
      return false;
    }
    const dml = { data, database, destination, es, groupId, isDdl, old, pkNames, sql, table, ts, type };
    this.log.write("worker", "DEBUG", "sync", `DML: ${JSON.stringify(dml)} \nAffected indexes: ${index} `);
    return true;
  }

  private action(message: FlatMessage, id: string, row: Row, old: Row): object[] {
    const target = { _index: this.settings.index, _id: id };
    if (message.type === "DELETE") return [{ delete: target }];
    if (message.type === "INSERT") return [{ index: target }, this.document(message, row, Object.keys(row))];
    return [{ update: target }, { doc: this.document(message, row, Object.keys(old)) }];
  }

  private document({ mysqlType }: FlatMessage, row: Row, columns: string[]): SearchDocument {
    const { fields, objFields } = this.settings;
    const convert = (column: string): unknown => {
      const text = row[column] ?? null;
      if (text === null) return null;
      if (objFields.includes(column)) return JSON.parse(text);
      return NUMERIC.test(mysqlType?.[column] ?? "") && !Number.isNaN(Number(text)) ? Number(text) : text;
    };
    return Object.fromEntries(columns.map((column) => [fields[column] ?? column, convert(column)]));
  }

  private async commit(): Promise<void> {
    if (this.bulk.length === 0) return;
    for (const { status, error } of await this.search.bulk(this.bulk)) {
      if (!error) continue;
      const failure = `ElasticsearchException[Elasticsearch exception [type=${error.type}, reason=${error.reason}]]`;
      if (status !== 404) throw new Error(`ES sync commit error ${failure}`);
      this.log.write("worker", "ERROR", "connection", failure);
    }
    this.bulk = [];
  }
}

/** As Java prints a list of maps. */
function javaList(rows: Row[] | null): string {
  const map = (row: Row): string =>
    Object.entries(row)
      .map(([column, value]) => `${column}=${String(value)}`)
      .join(", ");
  return rows === null ? "null" : `[${rows.map((row) => `{${map(row)}}`).join(", ")}]`;
}
