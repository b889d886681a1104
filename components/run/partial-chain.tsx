import type { ReactNode } from "react";
import { Chain, ChainItem } from "@/components/chain/chain";
import { FindingItem } from "@/components/chain/finding-item";
import { StageCard } from "@/components/chain/stage-card";
import { Card, CardHeading } from "@/components/ui/card";
import type { Progress } from "@/lib/model/run-state";

/** The stages of a run that has no verdict, with whatever they have found. */
export function PartialChain({ progress, running }: { progress: Progress | null; running: boolean }): ReactNode {
  if (!progress) return null;
  const findings = progress.stages
    .flatMap(({ result }) => result?.findings ?? [])
    .filter((finding) => finding.effect !== "info");
  return (
    <>
      <Chain>
        {progress.stages.map(({ id, result }) => (
          <ChainItem key={id}>
            <StageCard id={id} stage={result} running={running} />
          </ChainItem>
        ))}
      </Chain>
      {findings.length > 0 && (
        <Card>
          <CardHeading aside="Evidence is kept only with a finished run">
            {running ? "Found so far" : "Found before it stopped"}
          </CardHeading>
          <ul>
            {findings.map((finding, index) => (
              <FindingItem key={index} finding={finding} />
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
