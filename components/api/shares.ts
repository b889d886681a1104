import type { Audience, NewShare, Share, Subject } from "@/lib/model/share";
import { call, send, subjectApiPath } from "./client";

export interface ShareRequest {
  audience: Audience;
  /** A duration such as 7d, or never. */
  expiresIn: string;
  label: string;
}

export async function fetchShares(subject: Subject, signal: AbortSignal): Promise<Share[]> {
  return (await call<{ shares: Share[] }>(`${subjectApiPath(subject)}/shares`, { signal })).shares;
}

export function createShare(subject: Subject, request: ShareRequest): Promise<NewShare> {
  return send("POST", `${subjectApiPath(subject)}/shares`, request);
}

export function revokeShare(id: string): Promise<Share> {
  return send("DELETE", `/api/v1/shares/${encodeURIComponent(id)}`);
}
