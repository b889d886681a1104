import type { DiffFigures } from "./against-diff";
import type { LedgerFigures } from "./ledger";
import type { Trial } from "./limits";

/** The three pieces of work, at one size. */
export interface Sizes {
  verdict: DiffFigures;
  ledger: LedgerFigures;
  identity: DiffFigures;
}

export interface Figures {
  verdictVsFullDiff: number;
  ledgerVsScan: number;
  identityVsFullDiff: number;
  peakRssMb: number;
  peakRssMbAtATenth: number;
  full: Sizes;
  tenth: Sizes;
}

const rounded = (value: number): number => Number(value.toPrecision(3));
const ratioOf = ({ rowtraceMs, fullDiffMs }: DiffFigures): number => rounded(rowtraceMs / fullDiffMs);
const peakOf = ({ verdict, ledger, identity }: Sizes): number =>
  Math.ceil(Math.max(verdict.peakRssMb, ledger.peakRssMb, identity.peakRssMb));

export function figuresOf(full: Sizes, tenth: Sizes): Figures {
  return {
    verdictVsFullDiff: ratioOf(full.verdict),
    ledgerVsScan: rounded(full.ledger.ledgerVsScan),
    identityVsFullDiff: ratioOf(full.identity),
    peakRssMb: peakOf(full),
    peakRssMbAtATenth: peakOf(tenth),
    full,
    tenth,
  };
}

const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;
const count = (amount: number): string => Math.round(amount).toLocaleString("en");
const megabytes = (bytes: number): string => `${count(bytes / 1e6)} MB`;

function diffLines(key: string, figures: DiffFigures): string[] {
  const { records, rowtraceMs, fullDiffMs, peakRssMb, reads } = figures;
  return [
    `${key}  ${ratioOf(figures)}`,
    `  ${count(records)} records: Rowtrace ${seconds(rowtraceMs)} in ${count(peakRssMb)} MB, the full diff ${seconds(fullDiffMs)}`,
    `  ClickHouse read ${count(reads.clickHouseRows)} rows, ${megabytes(reads.clickHouseBytes)}`,
    `  Kafka sent ${megabytes(reads.kafkaBytes)}, for ${count(reads.kafkaRecords)} records`,
  ];
}

export function describeFigures({ full, ledgerVsScan, peakRssMb, peakRssMbAtATenth }: Figures): string {
  const { batches, ledger, scan, allLogReads } = full.ledger;
  return [
    ...diffLines("verdictVsFullDiff", full.verdict),
    `ledgerVsScan  ${ledgerVsScan}`,
    `  ${count(batches)} batches: the ledger ${seconds(ledger.ms)}, the scan ${seconds(scan.ms)}`,
    `  ClickHouse read ${count(ledger.rowsRead)} rows, ${megabytes(ledger.bytesRead)}, in ${ledger.clickHouseMemoryMib} MiB`,
    `  All of a run's reads of the logs: ${seconds(allLogReads.ms)}, in ${allLogReads.clickHouseMemoryMib} MiB`,
    ...diffLines("identityVsFullDiff", full.identity),
    `peakRssMb  ${peakRssMb}`,
    `  At a tenth of the size: ${peakRssMbAtATenth}`,
  ].join("\n");
}

export function describeTrials(trials: Trial[]): string {
  return trials
    .flatMap(({ name, ms, peakRssMb, pages }) => [
      `${name}: right, in ${seconds(ms)} and ${count(peakRssMb)} MB`,
      `  The home page during the run: ${pages.medianMs} ms as a median, ${count(pages.slowestMs)} ms at worst`,
      `  The run's page: ${count(pages.runPageMs)} ms, ${count(pages.runPageKb)} kB`,
    ])
    .join("\n");
}
