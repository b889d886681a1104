import type { ReactNode } from "react";
import { Time } from "@/components/shell/time";
import type { Briefing } from "@/lib/model/briefing";
import { clip } from "@/lib/wording/count";
import { Fact, FirstFew } from "./fact";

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
              <Time at={next} zone={zone} bare />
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
              <Update key={index} at={at} text={text} zone={zone} />
            ))}
          />
        </Fact>
      )}
    </>
  );
}

const SHORT_UPDATE = 160;

function Update({ at, text, zone }: { at: string; text: string; zone: string }): ReactNode {
  const time = (
    <span className="text-muted">
      <Time at={at} zone={zone} bare />:
    </span>
  );
  if (text.length <= SHORT_UPDATE) {
    return (
      <p>
        {time} {text}
      </p>
    );
  }
  return (
    <details className="group/update">
      <summary className="block rounded-xs">
        {time}{" "}
        <span className="group-open/update:hidden">
          {clip(text, SHORT_UPDATE)} <span className="link whitespace-nowrap print:hidden">Read all</span>
        </span>
      </summary>
      <p className="whitespace-pre-line">{text}</p>
    </details>
  );
}
