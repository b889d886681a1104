import { Check, Clock, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Time } from "@/components/shell/time";
import { Badge } from "@/components/ui/badge";
import { Card, CardHeading } from "@/components/ui/card";
import type { AlertEvent, Delivery } from "@/lib/model/alert";
import { formatCount, plural } from "@/lib/wording/count";
import { Paragraph } from "../ui/prose";

const MOST_SHOWN = 6;

const EVENT_LABELS: Record<AlertEvent, string> = {
  loss: "Rows missing",
  resolved: "Resolved",
  reopened: "Reopened",
  "cannot-tell": "Cannot tell",
  "can-tell": "Can tell again",
  failing: "Failing",
  wrong: "Rows wrong",
  late: "Checks overdue",
  cleared: "Over",
  test: "Test",
};

export function DeliveriesCard({ deliveries, zone }: { deliveries: Delivery[]; zone: string }): ReactNode {
  if (deliveries.length === 0) return null;
  const shown = deliveries.filter((delivery, index) => index < MOST_SHOWN || delivery.error !== null);
  const aside = shown.length < deliveries.length && `${formatCount(shown.length)} shown, those that wait first`;
  return (
    <Card aria-label="Alerts">
      <CardHeading aside={aside}>Alerts</CardHeading>
      <ul>
        {shown.map((delivery) => (
          <DeliveryItem key={`${delivery.alertId} ${delivery.webhook}`} delivery={delivery} zone={zone} />
        ))}
      </ul>
    </Card>
  );
}

function DeliveryItem({ delivery, zone }: { delivery: Delivery; zone: string }): ReactNode {
  const { event, webhook, raisedAt, deliveredAt, attempts, error } = delivery;
  const badge = deliveredAt
    ? ({ tone: "good", icon: Check, children: "Delivered" } as const)
    : error
      ? ({ tone: "bad", icon: TriangleAlert, children: "Not delivered" } as const)
      : ({ tone: "neutral", icon: Clock, children: "Waiting" } as const);
  return (
    <li className="flex flex-col gap-1.5 border-t py-3 wrap-anywhere last:pb-0">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <Badge {...badge} />
        <span>
          <span className="font-semibold">{EVENT_LABELS[event]}</span>
          <span className="text-muted"> · webhook </span>
          <span className="font-mono">{webhook}</span>
        </span>
        <span className="text-muted w-full text-xs sm:ml-auto sm:w-auto">
          <Time at={raisedAt} zone={zone} />
          {(attempts > 1 || error) && ` · ${plural(attempts, "attempt")}`}
        </span>
      </div>
      {error && <Paragraph className="text-muted" text={error} />}
    </li>
  );
}
