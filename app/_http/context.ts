import { headers } from "next/headers";
import { cache } from "react";
import { serverContext, type ServiceContext } from "@/lib/service/context";
import { openLink } from "@/lib/service/shares/open-link";

/** The server's context, with whoever sent this request as its actor. */
export const requestContext: () => Promise<ServiceContext> = cache(async () => {
  const ctx = await serverContext();
  const bearer = /^Bearer +(\S+)$/i.exec((await headers()).get("authorization") ?? "")?.[1];
  return bearer?.startsWith("rts") ? openLink(ctx, bearer) : ctx;
});
