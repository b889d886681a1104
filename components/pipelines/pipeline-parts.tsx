import type { ReactNode } from "react";
import { Stethoscope } from "lucide-react";
import { doctorPath } from "@/components/shell/paths";
import { ButtonLink } from "@/components/ui/button-look";
import type { PipelineSummary } from "@/lib/model/run-state";

type Source = NonNullable<PipelineSummary["upstream"]>;

const KINDS: Record<Source["kind"], string> = {
  postgres: "a PostgreSQL query",
  mysql: "a MySQL query",
  http: "an HTTP endpoint",
};

/** Such as "ids from an HTTP endpoint". */
export function describeUpstream({ kind, gives }: Source): string {
  return `${gives === "ids" ? "ids" : "a count"} from ${KINDS[kind]}`;
}

const MIRROR_ROLES = { out: "Copies the topic to another cluster", in: "Fills the topic from another cluster" };
const IN_WORDS = ["Upstream", "Mirror"];

/** What the config says the pipeline is made of. Parts that are found from the connector at run time are left out. */
export function PipelineParts({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const parts = Object.entries({
    Upstream: pipeline.upstream && describeUpstream(pipeline.upstream),
    Topic: pipeline.topic,
    Topics: pipeline.topics ?? null,
    Mirror: pipeline.mirror ? MIRROR_ROLES[pipeline.mirror] : null,
    Consumer: pipeline.consumer,
    Table: pipeline.table,
    Index: pipeline.index ?? null,
  });
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline gap-x-3 gap-y-0.5 text-xs empty:hidden">
      {parts.map(
        ([name, value]) =>
          value !== null && (
            <div key={name} className="contents">
              <dt className="text-muted">{name}</dt>
              <dd className={IN_WORDS.includes(name) ? undefined : "font-mono wrap-anywhere"}>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** With no pipeline, for all of them. */
export function DoctorLink({ pipeline = null }: { pipeline?: string | null }): ReactNode {
  return (
    <ButtonLink href={doctorPath(pipeline)} variant="quiet" icon={Stethoscope}>
      Doctor
    </ButtonLink>
  );
}
