import type { Rule } from "../stage";

export const brokerRules: Rule[] = [];
