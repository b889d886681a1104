import { loadConfig } from "@/lib/config/load";
import { ConfigError } from "@/lib/config/mistake";
import { problem } from "@/lib/core/doctor/findings";
import { OPERATOR } from "@/lib/model/actor";
import type { Checkup } from "@/lib/model/checkup";
import { closeContext } from "@/lib/service/close-context";
import { openContext } from "@/lib/service/context";
import { isServiceError, isStoreError, ServiceError } from "@/lib/service/errors";
import type { StoreState } from "../doctor/report";
import { checkUp } from "./check-up";

async function tryStore(configFile: string): Promise<StoreState> {
  try {
    const ctx = await openContext({ configFile });
    await closeContext(ctx);
    return { location: ctx.store.location, fault: null };
  } catch (error) {
    if (!isServiceError(error) && !isStoreError(error)) throw error;
    return { location: null, fault: problem("The store does not open, so no run can be kept.", error.message) };
  }
}

/** For the command line. Whoever can read the config holds its credentials already, and needs no sign-in. */
export async function checkInstallation(
  configFile: string,
  pipeline: string | null,
  signal: AbortSignal,
): Promise<Checkup> {
  const config = await loadConfig(configFile, process.env).catch((error: unknown) => {
    throw error instanceof ConfigError ? new ServiceError("invalid", error.message, "configFile") : error;
  });
  return checkUp({ config, actor: OPERATOR }, pipeline, () => tryStore(configFile), signal);
}
