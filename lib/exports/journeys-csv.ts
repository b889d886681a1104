import type { Journey } from "@/lib/model/journey";
import { groupOf } from "@/lib/model/journey-page";
import type { FieldMapping } from "@/lib/model/pipeline";
import { idTable } from "./id-table";

export function journeysCsv(journeys: readonly Journey[], identity: FieldMapping[] | null): string {
  return idTable(journeys, identity, {
    bucket: groupOf,
    last_stage: ({ lastStage }) => lastStage,
    kafka_partition: ({ kafka }) => kafka?.partition ?? null,
    kafka_offset: ({ kafka }) => kafka?.offset ?? null,
    kafka_timestamp: ({ kafka }) => kafka?.timestamp ?? null,
    records: ({ records }) => records,
    batch: ({ batch }) => batch,
    dead_letter_partition: ({ deadLetter }) => deadLetter?.partition ?? null,
    dead_letter_offset: ({ deadLetter }) => deadLetter?.offset ?? null,
    table_partitions: ({ tablePartitions }) => tablePartitions.join(" "),
    rows: ({ rows }) => rows,
    note: ({ note }) => note,
  });
}
