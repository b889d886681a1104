import type { ReactNode } from "react";
import { buttonClass } from "@/components/ui/button-class";
import { SelectField } from "@/components/ui/fields";
import { AUDIT_ACTIONS } from "@/lib/model/audit";

const OPTIONS = [
  { value: "", label: "Every action" },
  ...Object.entries(AUDIT_ACTIONS).map(([value, label]) => ({ value, label })),
];

export function AuditFilter({ action }: { action: string | null }): ReactNode {
  return (
    <form key={action} action="/audit" className="grid grid-cols-[1fr_auto] items-end gap-2 max-sm:w-full sm:w-80">
      <SelectField label="Action" name="action" options={OPTIONS} defaultValue={action ?? ""} />
      <button className={buttonClass()}>Filter</button>
    </form>
  );
}
