import { NOT_READ, type Observed } from "../observed";

export interface MirrorReadings {
  mirrorPlaceholder: Observed<never>;
}

export const NO_MIRROR_READINGS: MirrorReadings = { mirrorPlaceholder: NOT_READ };
