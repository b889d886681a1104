import type { Bucket } from "@/lib/model/accounting";

/** How a record of the source can end up at the mirror. */
export const MIRROR_FATES = {
  copied: ["present", "On the target, with the same timestamp and content."],
  "copied-restamped": ["present", "On the target, with the same content and a later timestamp."],
  uncopied: ["pending", "The mirror has not copied this far yet."],
  "just-copied": ["pending", "Copied while this run was under way."],
  "compacted-on-target": ["byDesign", "The target is compacted, and has a later record or no need of a tombstone."],
  "left-on-source": ["byDesign", "The pipeline's `skips` says that the mirror leaves it out."],
  "maybe-left-on-source": [
    "unknown",
    "Not on the target, and no record with the same headers is. If a Filter transform is meant to drop it, name it in `skips`.",
  ],
  "mirror-skipped": ["lost", "Not on the target, though records before and after it are."],
  "maybe-expired-on-target": ["unknown", "Not on the target, which has deleted its oldest records."],
  "maybe-before-mirror": ["unknown", "Not on the target, and no earlier record is: the mirror may have begun later."],
  "maybe-compacted-on-target": ["unknown", "Not on the target, whose compaction may have removed it."],
  "maybe-changed": ["unknown", "No equal record is on the target, but others are where it would be."],
  "maybe-restamped": ["unknown", "Not found on the target, which stamps records with its own time."],
  "not-compared": ["unknown", "Not enough of the two topics could be read to compare them here."],
} as const satisfies Record<string, readonly [Bucket, string]>;

export type MirrorFate = keyof typeof MIRROR_FATES;
