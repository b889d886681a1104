import { sealData, unsealData } from "iron-session";
import type { z } from "zod";

/** A cookie's value, encrypted and signed, and how long the browser should keep it. */
export interface Sealed {
  value: string;
  maxAgeSeconds: number;
}

/** Each purpose has a key of its own, so one cookie cannot be passed off as another. */
export type Purpose = "session" | "browser" | "oidc";

export async function seal(key: string, purpose: Purpose, data: object, lifeMs: number): Promise<Sealed> {
  const maxAgeSeconds = Math.ceil(lifeMs / 1000);
  return { value: await sealData(data, { password: `${purpose}:${key}`, ttl: maxAgeSeconds }), maxAgeSeconds };
}

/** Null for a value that is missing, expired, altered or not ours. */
export async function unseal<T>(
  key: string,
  purpose: Purpose,
  schema: z.ZodType<T>,
  value: string | undefined,
): Promise<T | null> {
  if (!value) return null;
  const data = await unsealData<unknown>(value, { password: `${purpose}:${key}` }).catch(() => null);
  return schema.safeParse(data).data ?? null;
}
