import { closeContext, openContext } from "@/lib/service/context";
import { reviewPipeline } from "@/lib/setup/verbs/doctor";
import { DEFAULT_CONFIG_FILE, findConfigFile } from "../files";
import { EXIT, exitCodeOfReview, stopRequested, type ExitCode } from "../process";
import { styleFor } from "../render/layout";
import { renderReview } from "../render/review";

export interface ReviewOptions {
  config?: string;
  pipeline: string;
  json?: boolean;
}

export async function review({ config, pipeline, json }: ReviewOptions): Promise<ExitCode> {
  const ctx = await openContext({ configFile: findConfigFile(config) ?? DEFAULT_CONFIG_FILE });
  const controller = new AbortController();
  try {
    const result = await Promise.race([stopRequested(), reviewPipeline(ctx, pipeline, controller.signal)]);
    if (!result) {
      controller.abort();
      console.error("The review was cancelled.");
      return EXIT.cancelled;
    }
    const style = styleFor(process.stdout, process.env);
    process.stdout.write(json ? `${JSON.stringify(result)}\n` : renderReview(result, style));
    return exitCodeOfReview(result);
  } finally {
    await closeContext(ctx);
  }
}
