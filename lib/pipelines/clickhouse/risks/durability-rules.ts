import type { Rule } from "@/lib/core/stage";
import { faultyClient, weakAcks, weakDurability, type Configured } from "@/lib/kafka/brokers/config-rules";
import { mapObserved } from "@/lib/model/observed";
import { medium, type Judgement, type Risk, type Setup } from "./risk";

function askRule(rule: Rule<Configured>, setup: Setup): Judgement | null {
  // `risk.unclean-election` tells of that one.
  const topicSettings = mapObserved(setup.topicSettings, (settings) => ({ ...settings, uncleanElection: false }));
  const [advice] = [rule.check({ scope: setup.scope, facts: { layout: setup.layout, topicSettings } }) ?? []].flat();
  return advice ? medium(`${advice.summary}. ${advice.detail}`, advice.nextStep ?? "") : null;
}

/** The standing advice that a run only notes. */
export const DURABILITY_RISKS: Risk[] = [
  {
    id: "risk.weak-durability",
    meaning: "The topic has one replica, or `min.insync.replicas=1`.",
    title: "An acknowledged record is on more than one broker",
    needs: ({ layout, topicSettings }) => [layout, topicSettings],
    judge: (setup) => askRule(weakDurability, setup),
  },
  {
    id: "risk.weak-acks",
    meaning: weakAcks.meaning,
    title: "The producer is declared with `acks=all`",
    applies: ({ scope }) => Boolean(scope.producer?.acks),
    needs: ({ layout }) => [layout],
    judge: (setup) => askRule(weakAcks, setup),
  },
  {
    id: "risk.faulty-client",
    meaning: "The declared client keeps writing to a failed disk, or may. See `kafka.faulty-client`.",
    title: "The declared client has no fault that Rowtrace knows",
    applies: ({ scope }) => Boolean(scope.producer?.client),
    needs: ({ layout }) => [layout],
    judge: (setup) => askRule(faultyClient, setup),
  },
];
