const LONGEST_PART = 64;

/** Fit for a header and for any file system. A bundle can bring a pipeline with any name at all. */
export function downloadName(run: { id: string; pipeline: string }, file: string): string {
  const plain = (text: string): string => text.replace(/[^\w-]+/g, "_").slice(0, LONGEST_PART);
  return `rowtrace-${plain(run.pipeline)}-${plain(run.id)}-${file}`;
}
