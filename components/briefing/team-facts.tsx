import type { ReactNode } from "react";
import type { Briefing } from "@/lib/model/briefing";
import { Fact, FirstFew } from "./fact";
import { When } from "./when";

interface Props {
  incident: NonNullable<Briefing["incident"]>;
  zone: string;
  nowMs: number;
}

/** What the team says, as rows of a description list. */
export function TeamFacts({ incident, zone, nowMs }: Props): ReactNode {
  const { owner, nextUpdateAt, status, updates } = incident;
  const next = status === "resolved" ? null : nextUpdateAt;
  const overdue = next !== null && Date.parse(next) <= nowMs;
  return (
    <>
      <Fact name={status === "resolved" ? "Owner" : "Owner and next update"}>
        {owner ?? "No owner yet"}
        {next !== null && (
          <>
            {" · "}
            <span className={overdue ? "text-bad-ink font-semibold" : undefined}>
              {overdue && "Overdue since "}
              <When at={next} zone={zone} />
            </span>
          </>
        )}
        {next === null && status !== "resolved" && " · No update is planned"}
      </Fact>
      {updates.length > 0 && (
        <Fact name="Latest update">
          <FirstFew
            most={1}
            more="earlier"
            items={updates.map(({ at, text }, index) => (
              <p key={index} className="whitespace-pre-line print:line-clamp-6">
                <span className="text-muted">
                  <When at={at} zone={zone} />:
                </span>{" "}
                {text}
              </p>
            ))}
          />
        </Fact>
      )}
    </>
  );
}
