import { notFound } from "next/navigation";
import { isServiceError } from "@/lib/service/errors";

/** For pages: shows the not-found page where the address names a pipeline or a run that does not exist. */
export async function orNotFound<T>(answer: Promise<T>): Promise<T> {
  try {
    return await answer;
  } catch (error) {
    if (isServiceError(error) && (error.code === "not-found" || error.field === "before")) notFound();
    throw error;
  }
}
