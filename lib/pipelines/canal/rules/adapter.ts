import { lagOf } from "@/lib/core/consumer-position";
import { code, countOf, offsetsPhrase } from "@/lib/core/phrases";
import { couldNotRead, type Rule, type StageDefinition } from "@/lib/core/stage";
import { notRunning } from "@/lib/kafka/offsets/rules";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { listed, plural } from "@/lib/wording/count";
import { adapterLogRules } from "../adapter-log/rules";
import { destinationOf, idsOf, lostIn, switchIsOn } from "../classify/window";

const dropped: Rule = {
  id: "consumer.dropped",
  meaning: "With canal-adapter: the group committed past rows that the index lacks.",
  cause: "The loader skipped some records and carried on.",
  check: (investigated) => {
    const { facts, offsetRanges } = investigated;
    const lost = lostIn(investigated);
    if (lost.length === 0) return null;
    const calm = lagOf(facts) === 0 ? " The group has no lag, so nothing else shows it." : "";
    const where = offsetsPhrase(offsetRanges.filter(({ bucket }) => bucket === "lost"));
    return {
      effect: "failing",
      label: `Dropped ${plural(lost.length, "row")}`,
      summary: `The adapter went past ${plural(lost.length, "row")} without applying them`,
      detail: `Ids: ${listed(idsOf(lost).map(code), 10)}. They are in ${where}. Once its retries are used up, canal-adapter commits a batch that failed.${calm}`,
      nextStep:
        "Mend what made it fail, restart it, and load the rows again with its ETL. The recovery plan has every id.",
      evidence: evidenceOf(facts.documents, facts.records, facts.commits),
    };
  },
};

const switchedOff: Rule = {
  id: "consumer.switched-off",
  meaning:
    "The adapter's switch for the destination is off. Unknown where it does not answer or list the destination. It cannot take `on` for health. An adapter that drops every batch is on.",
  cause: "The loader is switched off.",
  check: (investigated) => {
    const { scope, facts } = investigated;
    const switches = facts.adapterSwitches;
    if (!scope.index?.adapter || switchIsOn(investigated)) return null;
    if (!switches.ok) return couldNotRead("The adapter's status", switches, "now");
    const destination = code(destinationOf(investigated));
    const base = { when: "now", evidence: switches.evidence } as const;
    if (switchIsOn(investigated) === null) {
      return {
        ...base,
        effect: "unknown",
        label: "No such destination",
        summary: `The adapter has no destination ${destination}`,
        detail: `It lists ${listed(switches.value.map((own) => code(own.destination))) || "none"}.`,
        nextStep: "Put the right one in `canal.destination`, and check that the adapter loaded its mapping files.",
      };
    }
    return {
      ...base,
      effect: "failing",
      label: "Switched off",
      summary: `The adapter's switch for ${destination} is off`,
      detail:
        "It applies nothing while it is off. It turns itself off during an ETL, and after a failed batch with `terminateOnException`.",
      nextStep: "Look in its log for why, mend that, and turn the switch on. The waiting rows need no reload.",
    };
  },
};

const unconfirmed: Rule = {
  id: "consumer.unconfirmed",
  meaning: "With canal-adapter: some rows could not be traced to the index.",
  explains: "consequence",
  check: ({ segments, incomplete }) => {
    const undecided = segments.filter(({ bucket }) => bucket === "unknown");
    if (undecided.length === 0 && !incomplete) return null;
    return {
      effect: "unknown",
      label: "Drops not ruled out",
      summary: "It may have dropped rows",
      detail: `An adapter that drops a batch stays switched on and shows no lag. ${undecided.length > 0 ? countOf(undecided) : "Part of the window"} could not be traced to the index.`,
      nextStep: "Clear up what the other stages could not read, then run again.",
      evidence: [],
    };
  },
};

/** It stands where a plain consumer's stage would. */
export const adapterStage: StageDefinition = {
  id: "consumer",
  rules: [dropped, ...adapterLogRules, switchedOff, notRunning, unconfirmed],
  readings: ({ facts }) => [facts.group, facts.adapterSwitches, facts.adapterLog],
  describe: (investigated) => {
    const on = switchIsOn(investigated);
    return {
      headline: `${plural(valueOf(investigated.facts.group)?.members.length ?? 0, "member")} reading`,
      note: on === null ? "canal-adapter" : `canal-adapter, switched ${on ? "on" : "off"}`,
    };
  },
};
