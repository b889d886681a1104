import { readBody } from "./response-body";
import { messageOf, PlainError } from "./source-error";

/** One request to an address from the config. A redirect is not followed. */
export async function request(
  url: string,
  init: Pick<RequestInit, "method" | "headers" | "body" | "signal">,
  mostBytes: number,
): Promise<{ status: number; text: string }> {
  const response = await fetch(url, { ...init, redirect: "manual", cache: "no-store" }).catch((error: unknown) => {
    throw new PlainError(
      `${new URL(url).origin} did not answer: ${messageOf(error)}.`,
      "Check that it is up and that the connection's `url` is right.",
    );
  });
  const chunks = response.body as AsyncIterable<Uint8Array> | null;
  return { status: response.status, text: chunks ? await readBody(chunks, mostBytes) : "" };
}
