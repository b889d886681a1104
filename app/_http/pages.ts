import { headers } from "next/headers";
import { forbidden, notFound, redirect } from "next/navigation";
import { identifySender } from "@/app/_http/context";
import { PROXY_HEADERS } from "@/app/_http/request-headers";
import { signInPath, type Query } from "@/components/shell/paths";
import { isServiceError } from "@/lib/service/errors";

/** For pages: answers a verb's refusal with the not-found page, the sign-in page or the page for a missing role. */
export async function orNotFound<T>(answer: Promise<T>): Promise<T> {
  try {
    return await answer;
  } catch (error) {
    if (!isServiceError(error)) throw error;
    if (error.code === "not-found" || error.field === "before") notFound();
    if (error.code === "forbidden") forbidden();
    if (error.code !== "unauthenticated") throw error;
    // Signing in would not mend a dead link, and its secret must not travel on in `next`.
    if ((await identifySender()).refusal?.code === "not-found") notFound();
    redirect(signInPath((await headers()).get(PROXY_HEADERS.path)));
  }
}

export interface PageProps<Param extends string = never> {
  params: Promise<Record<Param, string>>;
  searchParams: Promise<Query>;
}
