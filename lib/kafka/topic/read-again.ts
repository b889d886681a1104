import { placeOf, type Place } from "@/lib/model/facts/records";
import { byPartition } from "@/lib/model/grouping";
import { gap, observed, type Observed } from "@/lib/model/observed";
import { unite } from "@/lib/model/span";
import type { Collection } from "../collection";
import type { RecordReading } from "../records/reading";
import { readingOf } from "./describe-record";

/** Asks of a few records what is too much to keep of all. The call leaves no evidence, since it shows nothing new. */
export async function readAgain<P extends Place, T>(
  collection: Collection,
  places: P[],
  ask: (reading: RecordReading) => T,
): Promise<Observed<Map<P, T>>> {
  const { topic, decoder, recorder } = collection;
  const wanted = new Map(places.map((place) => [placeOf(place), place]));
  const answers = new Map<P, T>();
  if (!topic || places.length === 0) return observed(answers, []);
  const spansOf = (own: P[]) => unite(own.map(({ offset }) => ({ start: offset, end: offset + 1n })));
  const read = await topic.read({
    title: "Records, in full",
    spans: new Map([...byPartition(places)].map(([partition, own]) => [partition, spansOf(own)])),
    columns: [],
    prepare: decoder.prepare,
    visit: (record) => {
      const place = wanted.get(placeOf(record));
      if (place) answers.set(place, ask(readingOf(collection, record)));
      return null;
    },
  });
  if (!read.ok) return read;
  const [problem] = read.value.problems;
  if (problem) return gap(problem, "Check that the brokers are up, then run again.", read.evidence);
  recorder.forget(read);
  return observed(answers, []);
}
