import type { ReactNode } from "react";
import { Card, CardHeading } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Prose } from "@/components/ui/prose";
import { OutcomeBadge } from "@/components/verdict/badges";
import type { TopicResult } from "@/lib/model/run";
import { plural } from "@/lib/wording/count";
import { viewPath } from "./views";

interface Props {
  runId: string;
  topics: Pick<TopicResult, "topic" | "outcome" | "verdict">[];
  selected: string;
}

/** Chooses the topic whose stages and offsets are shown. */
export function TopicsCard({ runId, topics, selected }: Props): ReactNode {
  return (
    <Card aria-label="Topics">
      <CardHeading aside="The gravest first · click one for its stages">{plural(topics.length, "topic")}</CardHeading>
      <ul className="-mx-2 -mb-2 grid max-h-60 grid-cols-[auto_minmax(0,1fr)] overflow-y-auto p-0.5 md:grid-cols-[auto_fit-content(35%)_minmax(0,1fr)]">
        {topics.map(({ topic, outcome, verdict }) => (
          <li key={topic} className="col-span-full grid grid-cols-subgrid">
            <Link
              href={viewPath(runId, "diagnosis", { topic })}
              scroll={false}
              aria-current={topic === selected ? "true" : undefined}
              className="hover:bg-sunken aria-[current]:bg-sunken ring-ink col-span-full grid grid-cols-subgrid items-center justify-items-start gap-x-4 gap-y-1 rounded-lg px-2 py-1.5 wrap-anywhere aria-[current]:ring-2"
            >
              <OutcomeBadge outcome={outcome} />
              <span className="font-mono text-[13px] font-semibold">{topic}</span>
              <span className="text-muted text-[13px] max-md:col-span-full">
                <Prose text={verdict.headline} />
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </Card>
  );
}
