import type { Log } from "@/lib/model/log";
import type { ServiceContext } from "./context";

const nothing = (): void => undefined;
const SILENT: Log = { debug: nothing, info: nothing, warn: nothing, error: nothing };

/** Silent outside `serve`. */
export const logOf = (ctx: ServiceContext): Log => ctx.log ?? SILENT;
