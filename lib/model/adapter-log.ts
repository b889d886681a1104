/** What is kept of the canal-adapter logs that a run was given. */
export interface AdapterLog {
  lines: number;
}
