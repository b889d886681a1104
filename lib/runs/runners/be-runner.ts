import { investigate } from "@/lib/investigation/investigate";
import { serveRuns } from "./child";

export const beRunner = (): Promise<void> => serveRuns(investigate);
