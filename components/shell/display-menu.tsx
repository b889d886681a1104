import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Popover } from "@/components/ui/popover";
import { Segmented } from "@/components/ui/segmented";
import { usePreferences } from "./preferences";

const ZONES = [
  { value: "pipeline", label: "Pipeline" },
  { value: "utc", label: "UTC" },
  { value: "browser", label: "Browser" },
] as const;

const THEMES = [
  { value: "system", label: "System" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
] as const;

export function DisplayMenu(): ReactNode {
  const { zone, browserZone, theme, setZone, setTheme } = usePreferences();
  const { name, meaning } = {
    pipeline: { name: "Pipeline time", meaning: "Times are in each pipeline's own zone." },
    utc: { name: "UTC", meaning: "Times are in UTC." },
    browser: { name: "Browser time", meaning: `Times are in ${browserZone}.` },
  }[zone];
  return (
    <Popover
      label="Time zone and theme"
      trigger={
        <Button variant="quiet" icon={Globe} title="Time zone and theme">
          <span className="sr-only">Time zone and theme: </span>
          <span className="max-md:sr-only">{name}</span>
        </Button>
      }
    >
      <div className="flex flex-col gap-4 p-2.5">
        <div>
          <Segmented legend="Time zone" options={ZONES} value={zone} onChange={setZone} />
          <p className="text-muted mt-1.5 text-xs">
            {meaning} A run&apos;s own sentences keep the zone that they name.
          </p>
        </div>
        <Segmented legend="Theme" options={THEMES} value={theme} onChange={setTheme} />
      </div>
    </Popover>
  );
}
