import { NextResponse, type NextRequest } from "next/server";
import { errorResponse } from "@/app/_http/error-response";
import { isCrossSite, isLoopbackHost } from "@/app/_http/origin";

/**
 * There is no sign-in, so being on this computer is the only credential. Any web page can make a browser send requests
 * to loopback, either directly or by pointing its own name at 127.0.0.1. Both are refused here.
 */
export function proxy(request: NextRequest): Response {
  if (!isLoopbackHost(request.headers.get("host"))) {
    return errorResponse("forbidden", "Rowtrace answers only at a loopback address, such as localhost or 127.0.0.1.");
  }
  if (!["GET", "HEAD"].includes(request.method) && isCrossSite(request.headers)) {
    return errorResponse("forbidden", "A request from another site may not change anything.");
  }
  return NextResponse.next();
}
