import { z } from "zod";
import { curlCommand } from "@/lib/core/evidence/curl";
import type { Recorder } from "@/lib/core/evidence/recorder";
import { PlainError } from "@/lib/core/evidence/source-error";
import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import { request } from "@/lib/core/net/http-request";
import type { TlsSettings } from "@/lib/model/connections";
import type { Readings } from "@/lib/model/facts";
import { parseExactly } from "./messages/json";

const LARGEST_ANSWER_BYTES = 2 ** 20;

const destinationsSchema = z.array(z.object({ destination: z.string(), status: z.enum(["on", "off"]) }));

/** The only call that is made to canal-adapter. */
export function readSwitches(
  address: string,
  recorder: Recorder,
  tls?: TlsSettings,
): Promise<Readings["adapterSwitches"]> {
  const url = `${address}/destinations`;
  const text = curlCommand(url, tls, "-sS");
  const call = { source: "adapter", title: "Adapter switches", text, address, live: true } as const;
  return recorder.record({ ...call, cells: HOLDS_NO_CONTENT }, async (signal) => {
    const answer = await request(url, { method: "GET", signal, tls }, LARGEST_ANSWER_BYTES);
    const listed = answer.status === 200 ? destinationsSchema.safeParse(parseExactly(answer.text)).data : undefined;
    if (!listed) {
      throw new PlainError(
        `${address} answered ${answer.status}, and not with canal-adapter's list of destinations.`,
        "Check that the connection's `url` is the adapter's REST address, by default on port 8081.",
      );
    }
    return {
      value: listed.map(({ destination, status }) => ({ destination, on: status === "on" })),
      columns: ["destination", "status"],
      rows: listed.map(({ destination, status }) => [destination, status]),
    };
  });
}
