import type { Rule } from "../stage";

export const adapterLogRules: Rule[] = [];
