import { reviewPipeline } from "@/lib/setup/verbs/doctor";
import { EXIT, exitCodeOfReview, type ExitCode } from "../process";
import { renderReview } from "../render/review";
import { printAnswer, unlessStopped, withConfig } from "../run-command";

export interface ReviewOptions {
  config?: string;
  pipeline: string;
  json?: boolean;
}

export async function review({ config, pipeline, json }: ReviewOptions): Promise<ExitCode> {
  return withConfig(config, async (ctx) => {
    const result = await unlessStopped("The review was cancelled.", (signal) => reviewPipeline(ctx, pipeline, signal));
    if (!result) return EXIT.cancelled;
    printAnswer(result, json, (style) => renderReview(result, style));
    return exitCodeOfReview(result);
  });
}
