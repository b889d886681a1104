import { NOT_READ, type Observed } from "../observed";

export interface IndexReadings {
  indexPlaceholder: Observed<never>;
}

export const NO_INDEX_READINGS: IndexReadings = { indexPlaceholder: NOT_READ };
