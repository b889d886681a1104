import type { ReactNode } from "react";
import { Time } from "@/components/shell/time";
import type { Briefing } from "@/lib/model/briefing";
import { agree, formatCount } from "@/lib/wording/count";
import { Fact } from "./fact";

const NEEDS_A_CAUSE = ["ongoing", "missing", "stopped", "unconfirmed", "delayed", "wrong"];

/** What the check found, as rows of a description list. */
export function Findings({ briefing }: { briefing: Briefing }): ReactNode {
  const { figures, causes, risks, affects, unchecked, standing } = briefing;
  const gone = figures?.gone ?? 0;
  return (
    <>
      <Deadline briefing={briefing} />
      {gone > 0 && (
        <Fact name="Gone">
          {formatCount(gone)} cannot be recovered from here. Only the sender can send {agree(gone, "it", "them")} again.
        </Fact>
      )}
      {(["confirmed", "suspected"] as const).map((certainty) => {
        const texts = causes.filter((cause) => cause.certainty === certainty).map(({ text }) => text);
        return (
          texts.length > 0 && (
            <Fact key={certainty} name={`${standing === "at-risk" ? "Fault" : "Cause"} (${certainty})`}>
              {texts.join(" ")}
            </Fact>
          )
        );
      })}
      {causes.length === 0 && NEEDS_A_CAUSE.includes(standing) && <Fact name="Cause">Not yet known.</Fact>}
      {/* While there is trouble, the screen is for the trouble. */}
      {risks.length > 0 && !NEEDS_A_CAUSE.includes(standing) && <Fact name="Still at risk">{risks.join(" ")}</Fact>}
      {affects.length > 0 && <Fact name={affectsHeading(briefing)}>{affects.join(" · ")}</Fact>}
      {unchecked.length > 0 && (
        <Fact name="Could not be checked">
          <ul className={unchecked.length > 1 ? "list-disc pl-4" : undefined}>
            {unchecked.map((text) => (
              <li key={text}>{text}</li>
            ))}
          </ul>
        </Fact>
      )}
    </>
  );
}

function affectsHeading({ standing }: Briefing): string {
  if (standing === "clear") return "Relies on this data";
  if (standing === "repaired") return "Was affected";
  return NEEDS_A_CAUSE.includes(standing) && standing !== "unconfirmed" ? "Affects" : "May affect";
}

function Deadline({ briefing: { deadline, figures, timezone } }: { briefing: Briefing }): ReactNode {
  if (deadline === null) {
    return (figures?.recoverable ?? 0) > 0 && <Fact name="Deadline">None is known. Recover them soon.</Fact>;
  }
  const at = <Time at={deadline.at} zone={timezone} bare />;
  if (!deadline.passed) return <Fact name="Deadline">Recover before about {at}.</Fact>;
  return (
    <Fact name="Deadline">
      <strong className="text-bad-ink font-semibold">Passed at about {at}.</strong> Any that were not recovered by then
      may be gone. A new check will tell.
    </Fact>
  );
}
