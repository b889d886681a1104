import type { TopicRecord } from "@/lib/model/facts/records";
import type { Fate, Trace } from "@/lib/model/facts/route";
import { sumOf } from "@/lib/model/grouping";
import type { Step } from "../client/definitions";
import type { StepCheck } from "./step-check";

export const takesErrors = ({ view }: Step): boolean => /\b_raw_message\b/.test(view?.select ?? "");

function* upFrom(check: StepCheck | null): Generator<StepCheck> {
  for (let on = check; on; on = on.parent) yield on;
}

const isBuffer = (check: StepCheck | null): boolean => check?.step.table?.engine === "Buffer";

/** Puts together what each step says of one record. `unparsed` is whether a Kafka table refuses it. */
export function traceOf(record: TopicRecord, checks: StepCheck[], unparsed: boolean): Trace {
  const fateAt = (check: StepCheck | null): Fate | undefined => check?.fates.get(record);
  const isIn = (check: StepCheck | null): boolean => {
    const fate = fateAt(check);
    return (
      !!check?.keepsRows && (check.found.has(record) || fate?.says === "whole" || (fate?.says === "lacks" && fate.some))
    );
  };
  const dropOnWayTo = (check: StepCheck): StepCheck | undefined =>
    [...upFrom(check)].find((on) => fateAt(on)?.says === "dropped");
  const isAmissAt = (check: StepCheck): boolean => {
    const fate = fateAt(check);
    return fate?.says === "unsure" && !!fate.isAmiss && !check.isOfStorage && !check.step.hop?.feedsTable;
  };
  const isHeld = checks.some(isIn);
  const none = {
    table: null,
    droppedBy: null,
    lostAt: null,
    through: null,
    isOpen: false,
    isBuffered: false,
    unparsed: null,
  };
  if (unparsed) {
    const letters = checks.filter(({ step }) => takesErrors(step));
    const isUnsure = letters.some((check) => !["whole", "lacks", "dropped"].includes(fateAt(check)?.says ?? ""));
    return { ...none, isHeld: false, unparsed: letters.some(isIn) ? "kept" : isUnsure ? null : "dropped" };
  }

  // A Buffer table shows its destination's rows with its own.
  const isBuffered = checks.some(
    (check) =>
      isBuffer(check.parent) &&
      check.step.hop?.kind === "buffer" &&
      isIn(check.parent) &&
      fateAt(check)?.says === "lacks",
  );
  const lacking = checks.filter((check) => fateAt(check)?.says === "lacks" && !isBuffer(check));
  const before = (check: StepCheck): StepCheck | undefined =>
    [...upFrom(check.parent)].find((on) => on.keepsRows && !(isBuffer(on) && !isIn(on)));
  const lost = lacking.find((check) => {
    const table = before(check);
    if (check.step.hop?.kind === "buffer" && isBuffered) return false;
    return !!check.step.hop && (table ? table.found.has(record) || fateAt(table)?.says === "whole" : isHeld);
  });

  const own = checks.filter(({ isOfStorage }) => isOfStorage);
  const onTheWay = checks.filter(({ step }) => step.hop?.isOnTheWay);
  const ends = onTheWay.filter((check) => !onTheWay.some(({ parent }) => parent === check));
  // What the writer lost is missing wherever else it should have gone, though this way leaves it out.
  const isDropped = ends.length > 0 && ends.every(dropOnWayTo) && (isHeld || lacking.length === 0);
  const fates = own.flatMap((check) => (dropOnWayTo(check) ? [] : [fateAt(check)]));
  // Several views may each write rows of it to one table.
  const wholes = fates.flatMap((fate) => (fate?.says === "whole" ? fate : []));
  const together = {
    rows: sumOf(wholes, ({ rows }) => rows),
    surplus: Math.max(0, ...wholes.map(({ surplus }) => surplus)),
  };
  const worst: Trace["table"] | undefined =
    wholes.length > 0 && wholes.length === fates.length
      ? { says: "whole", ...together }
      : (fates.find((fate) => fate?.says === "lacks") ?? fates.find((fate) => fate?.says === "unsure"));
  const undelivered = own.length > 0 && fates.length === 0 && !isDropped && lacking.length > 0 && !isHeld;
  const feeding = own.find((check) => fateAt(check)?.says === "lacks" && !before(check));
  return {
    ...none,
    table: undelivered ? { says: "lacks", some: false } : (worst ?? null),
    droppedBy: isDropped ? (ends.map(dropOnWayTo)[0]?.step.hop?.id ?? null) : null,
    lostAt: lost?.step.hop?.id ?? null,
    through: feeding?.step.hop?.id ?? null,
    isHeld,
    isOpen:
      checks.some(isAmissAt) ||
      ends.some((end) => !end.isOfStorage && !dropOnWayTo(end) && fateAt(end)?.says !== "whole"),
    isBuffered,
  };
}
