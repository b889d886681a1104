"use client";

import { useMutation } from "@tanstack/react-query";
import { RotateCw, ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { reviewPipeline } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { Time } from "@/components/shell/time";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { summariseReview } from "@/lib/wording/risk";
import { RiskChecks } from "./risk-checks";

export function RiskReviewCard({ pipeline, timezone }: { pipeline: string; timezone: string }): ReactNode {
  // A mutation forgets its last answer when it starts again, so a failed review never leaves an old "clear" on screen.
  const { mutate, data: review, error, isPending, isIdle } = useMutation({ mutationFn: reviewPipeline });
  return (
    <Card aria-label="Risk review" className="flex flex-col gap-3">
      <div className="flex items-start justify-between gap-x-6 gap-y-3 max-sm:flex-col">
        <div className="min-w-0">
          <h2 className="text-base font-semibold">Risk review</h2>
          <p role="status" className="text-muted mt-0.5">
            {isPending && "Reading how the pipeline is set up now…"}
            {review && (
              <>
                <strong className="text-ink font-semibold">{summariseReview(review.checks)}</strong> As of{" "}
                <Time at={review.reviewedAt} zone={timezone} seconds />.
              </>
            )}
            {!isPending &&
              !review &&
              "Finds settings that could lose rows, before any incident. It only reads, and is not stored."}
          </p>
        </div>
        <Button
          icon={isIdle ? ShieldQuestion : RotateCw}
          busy={isPending}
          onClick={() => {
            mutate(pipeline);
          }}
        >
          {review ? "Review again" : error ? "Try again" : "Review risks"}
        </Button>
      </div>
      <ErrorNotice error={error}>The review could not be made.</ErrorNotice>
      {review && <RiskChecks review={review} timezone={timezone} />}
    </Card>
  );
}
