export function pipelinePath(id: string): string {
  return `/pipelines/${encodeURIComponent(id)}`;
}

export function runPath(id: string): string {
  return `/runs/${encodeURIComponent(id)}`;
}
