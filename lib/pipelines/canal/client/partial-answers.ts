import { z } from "zod";
import { PlainError } from "@/lib/core/evidence/source-error";
import { formatCount, plural } from "@/lib/wording/count";

const SHARDS_BACK = "Bring the index's primary shards back, then run again. `GET _cat/shards` shows their state.";

export const count = z.coerce.number();

/** An error's reason can quote a document, so only its type is ever shown. */
export const failureSchema = z.object({ type: z.string().regex(/^\w{1,80}$/) });

export const shardsSchema = z.object({
  total: count,
  successful: count,
  failed: count,
  failures: z.array(z.object({ reason: failureSchema.optional().catch(undefined) })).optional(),
});
type Shards = z.output<typeof shardsSchema>;

/** Where the answer to a search, though its status is 200, says how much it leaves out. */
export const coverageSchema = z.object({
  timed_out: z.boolean(),
  terminated_early: z.boolean().optional(),
  _shards: shardsSchema,
  _clusters: z.object({ total: count, successful: count }).optional(),
});

const partial = (why: string, remedy: string): PlainError =>
  new PlainError(`The index gave only part of an answer: ${why}.`, remedy);

/** Throws unless `answered` is all of the index's `total` shards. */
export function requireShards(answered: number, total: number): void {
  if (total === 0) throw partial("no shard was asked", "Check that the index is open and not frozen, then run again.");
  if (answered < total) throw partial(`${formatCount(answered)} of ${plural(total, "shard")} answered`, SHARDS_BACK);
}

export function requireNoFailedShard({ failed, total, failures }: Shards): void {
  if (failed === 0) return;
  const type = failures?.[0]?.reason?.type;
  throw partial(
    `${formatCount(failed)} of ${plural(total, "shard")} failed${type ? `, with \`${type}\`` : ""}`,
    "Run again once the index's shards are started and their nodes are not overloaded. `GET _cat/shards` shows their state.",
  );
}

export function requireWholeSearch(answer: z.output<typeof coverageSchema>): void {
  const { _shards: shards, _clusters: clusters } = answer;
  if (answer.timed_out) {
    throw partial(
      "the search timed out",
      "Run again when the cluster is less busy, or raise its `search.default_search_timeout`.",
    );
  }
  if (answer.terminated_early) {
    throw partial("the search was ended early", "Check that no proxy adds `terminate_after` to Rowtrace's searches.");
  }
  if (clusters && clusters.successful < clusters.total) {
    throw partial(
      `${formatCount(clusters.successful)} of ${plural(clusters.total, "cluster")} answered in full`,
      "Put the address of the cluster that holds the index in the connection's `url`.",
    );
  }
  requireNoFailedShard(shards);
  // OpenSearch does not count a shard that is on no node as failed.
  requireShards(shards.successful, shards.total);
}

/** A look-up answers for every id, if only with an error. */
export function requireEveryId(asked: string[], answered: { _id: string }[]): void {
  const known = new Set(answered.map(({ _id }) => _id));
  const left = asked.filter((id) => !known.has(id)).length;
  if (left === 0) return;
  throw partial(
    `it left out ${formatCount(left)} of ${plural(asked.length, "id")}`,
    "Check that no proxy cuts or filters the answers of `_mget`.",
  );
}
