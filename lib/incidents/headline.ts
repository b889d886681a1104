import type { Figures, Standing } from "@/lib/model/briefing";
import type { Impact } from "@/lib/model/impact";
import { agree, formatCount, formatShare, listed } from "@/lib/wording/count";

/** Only the plural of a pipeline's records is known, so one of them is "1 of 11 orders". */
function part(count: number, { total }: Figures, { records }: Impact): string {
  return `${formatCount(count)} of ${formatCount(total)} ${records} (${formatShare(count, total)})`;
}

const are = (count: number): string => agree(count, "is", "are");

function wrongRows(figures: Figures, impact: Impact): string {
  const { misplaced, duplicates, recovered } = figures;
  const faults = [
    misplaced > 0 && `${part(misplaced, figures, impact)} ${are(misplaced)} under the wrong day or time`,
    duplicates > 0 &&
      `there ${are(duplicates)} ${formatCount(duplicates)} extra ${agree(duplicates, "copy", "copies")}`,
  ].filter((fault) => fault !== false);
  const lead = recovered > 0 ? `The missing ${impact.records} are back in` : `No ${impact.records} are missing from`;
  return `${lead} ${impact.destination}, but ${listed(faults)}.`;
}

export const unmendedHeadline = ({ records, destination }: Impact): string =>
  `Some ${records} were stored wrongly in ${destination}, and the latest check could not confirm that they are right now.`;

export function headlineOf(standing: Standing, figures: Figures | null, impact: Impact): string {
  const { records, destination } = impact;
  if (standing === "checking") return `The check for missing ${records} has not finished yet.`;
  if (standing === "not-checked") return `The check for missing ${records} stopped before it had a result.`;
  if (figures === null) return `It is not yet known whether any ${records} are missing from ${destination}.`;
  const { total, missing, delayed, undecided, recovered } = figures;
  switch (standing) {
    case "ongoing":
    case "missing":
    case "stopped":
      return missing === 0
        ? `Some ${records} are missing from ${destination}. How many is not yet known.`
        : `${undecided > 0 ? "At least " : ""}${part(missing, figures, impact)} ${are(missing)} missing from ${destination}.`;
    case "unconfirmed":
      return `${part(missing, figures, impact)} ${agree(missing, "was", "were")} missing from ${destination}, and the latest check could not confirm the repair.`;
    case "cannot-tell":
      return undecided > 0
        ? `It is not yet known whether ${part(undecided, figures, impact)} reached ${destination}.`
        : `Part of this period could not be checked, so ${records} may be missing from ${destination}.`;
    case "delayed":
      return `${part(delayed, figures, impact)} ${are(delayed)} delayed on the way to ${destination}.`;
    case "wrong":
      return wrongRows(figures, impact);
    case "repaired":
      return `The missing ${records} are back in ${destination}: ${formatCount(recovered)} of ${formatCount(recovered)} recovered.`;
    case "at-risk":
    case "clear":
      if (total === 0) return `No ${records} were on their way to ${destination} in this period.`;
      return `No ${records} are missing from ${destination}: ${formatCount(total)} of ${formatCount(total)} accounted for.`;
  }
}
