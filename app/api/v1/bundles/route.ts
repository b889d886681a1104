import { readWithinLimit } from "@/app/_http/body";
import { RequestError } from "@/app/_http/error-response";
import { route } from "@/app/_http/respond";
import { importBundle } from "@/lib/exports/verbs/import-bundle";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import { requireInvestigator } from "@/lib/service/access";

export const POST = route(async ({ ctx, request }) => {
  // First, so that nobody else can have a body read.
  requireInvestigator(ctx);
  if (/^multipart\//i.test(request.headers.get("content-type") ?? "")) {
    throw new RequestError("unsupported-type", "Send the file itself as the body, as with curl --data-binary @FILE.");
  }
  const body = await readWithinLimit(request, BUNDLE_LIMITS.uploadMib * MIB, "Gzip it, or use rowtrace import.");
  const result = await importBundle(ctx, new Uint8Array(await body.arrayBuffer()), BUNDLE_LIMITS.unpackedUploadMib);
  const { kind, id } = result.subject;
  return Response.json(result, {
    status: result.changed ? 201 : 200,
    headers: { Location: `/api/v1/${kind}s/${id}` },
  });
});
