export type ServiceErrorCode =
  | "invalid"
  | "too-large"
  | "unsupported-type"
  | "unauthenticated"
  | "forbidden"
  | "not-found"
  | "conflict"
  | "busy"
  | "unavailable";

// Next bundles each route apart, so one process holds several copies of this class and `instanceof` would miss.
const BRAND = Symbol.for("rowtrace.ServiceError");

/** A refusal that the person can act on. Its message is safe to show. Anything else thrown is a fault in Rowtrace. */
export class ServiceError extends Error {
  readonly [BRAND] = true;
  override readonly name = "ServiceError";

  constructor(
    readonly code: ServiceErrorCode,
    message: string,
    /** The input field at fault, if one is. */
    readonly field: string | null = null,
  ) {
    super(message);
  }
}

export function isServiceError(error: unknown): error is ServiceError {
  return typeof error === "object" && error !== null && BRAND in error;
}

/** Its message names the database and its user, so it is for the operator: a terminal or the log, and not a response. */
export { isStoreError } from "@/lib/store/errors";
