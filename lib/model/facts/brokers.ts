import { NOT_READ, type Observed } from "../observed";

export interface BrokerReadings {
  brokerPlaceholder: Observed<never>;
}

export const NO_BROKER_READINGS: BrokerReadings = { brokerPlaceholder: NOT_READ };
