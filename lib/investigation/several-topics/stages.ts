import { distinct, groupBy } from "@/lib/model/grouping";
import type { TopicResult } from "@/lib/model/run";
import {
  EFFECTS_BY_GRAVITY,
  isHop,
  STATUSES_BY_GRAVITY,
  type Finding,
  type Stage,
  type StageId,
} from "@/lib/model/stage";
import { formatCount, listed, plural } from "@/lib/wording/count";

type Part = Pick<TopicResult, "topic" | "stages" | "verdict">;
type Own = Stage & { topic: string };

/** A hop's id is its place on one topic's route. Its name and those before it tell it from another route's. */
function keyOf(id: StageId, chain: Stage[]): string {
  const { name = "", after } = chain.find((stage) => stage.id === id) ?? {};
  return isHop(id) ? `${after ? keyOf(after, chain) : ""}/${name}` : id;
}

/** What every topic has in the same words, such as a failed task, is told once and names none. */
function findingsOf(own: Own[], topicCount: number): Finding[] {
  const alike = groupBy(
    own.flatMap(({ topic, findings }) => findings.map((finding) => ({ topic, finding }))),
    ({ finding: { rule, summary, detail } }) => JSON.stringify([rule, summary, detail]),
  );
  return [...alike.values()]
    .flatMap((same) => {
      const topics = distinct(same.map(({ topic }) => `\`${topic}\``));
      const where = topics.length === topicCount ? "" : `In ${listed(topics, 3)}: `;
      return same.slice(0, 1).map(({ finding }) => ({ ...finding, summary: where + finding.summary }));
    })
    .sort((a, b) => EFFECTS_BY_GRAVITY.indexOf(a.effect) - EFFECTS_BY_GRAVITY.indexOf(b.effect));
}

/** Each stage at its gravest among the topics, and the one that the first topic's verdict blames. */
export function combinedStages(parts: [Part, ...Part[]]): { stages: Stage[]; blamed: StageId | null } {
  const all = parts.flatMap(({ topic, stages }) =>
    stages.map((stage) => ({
      ...stage,
      topic,
      key: keyOf(stage.id, stages),
      afterKey: stage.after && keyOf(stage.after, stages),
    })),
  );
  const hopKeys = distinct(all.filter(({ id }) => isHop(id)).map(({ key }) => key));
  const idOf = (key: string): StageId => (hopKeys.includes(key) ? `hop-${hopKeys.indexOf(key) + 1}` : (key as StageId));
  const stages = [...groupBy(all, ({ key }) => key).values()].flatMap((own) => {
    const [gravest] = STATUSES_BY_GRAVITY.map((status) => own.filter((one) => one.status === status)).filter(
      (some) => some.length > 0,
    );
    return (gravest ?? []).slice(0, 1).map(({ topic, key, afterKey, ...stage }): Stage => {
      const isAlike = own.every(({ headline, note }) => headline === stage.headline && note === stage.note);
      const count = gravest?.length ?? 0;
      const share = count === 1 ? topic : `${formatCount(count)} of ${plural(own.length, "topic")}, such as ${topic}`;
      const words =
        stage.status === "ok" ? { headline: `Clear for ${plural(count, "topic")}`, note: "" } : { note: `In ${share}` };
      const findings = findingsOf(own, parts.length);
      const evidence = distinct([...findings.flatMap((finding) => finding.evidence), ...stage.evidence]);
      return {
        ...stage,
        id: idOf(key),
        ...(afterKey && { after: idOf(afterKey) }),
        ...(!isAlike && words),
        findings,
        evidence,
      };
    });
  });
  const [{ verdict, stages: chain }] = parts;
  return { stages, blamed: verdict.stage && idOf(keyOf(verdict.stage, chain)) };
}
