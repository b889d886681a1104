import { expect, test } from "vitest";
import { PartitionAliases } from "./masking";

test.each(["_partition_id", "partition_id", "_part"])("a list of %s is not kept in a query's text", (column) => {
  const shown = new PartitionAliases().inQuery(`SELECT 1 WHERE active AND ${column} IN ('4711', '4712')`);
  expect(shown).toBe("SELECT 1 WHERE active AND 1 /* in partitions [masked] */");
});
