import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import type { ConfigChanges } from "@/lib/model/incident";
import { plural } from "@/lib/wording/count";

export function ConfigChangeList({ config }: { config: ConfigChanges | null }): ReactNode {
  return (
    <div className="min-w-0">
      <h3 className="mb-2 font-semibold">Changes in the connector&apos;s config</h3>
      {config === null ? (
        <p className="text-muted">Not compared: one of the runs did not read a connector&apos;s config.</p>
      ) : (
        <Changes {...config} />
      )}
    </div>
  );
}

function Changes({ changes, hiddenKeys }: ConfigChanges): ReactNode {
  return (
    <>
      {changes.length === 0 ? (
        <p className="text-muted">{hiddenKeys > 0 ? "None among the values that can be compared." : "None."}</p>
      ) : (
        <ul aria-label="Config changes" className="divide-y rounded-lg border text-xs">
          {changes.map(({ key, before, after }) => (
            <li
              key={key}
              className="flex flex-wrap items-center justify-between gap-x-4 gap-y-1 px-3 py-2 wrap-anywhere"
            >
              <code className="font-semibold">{key}</code>{" "}
              <span className="flex flex-wrap items-center gap-1.5">
                <span className="sr-only">was</span> <Value text={before} className="bg-sunken text-muted" />{" "}
                <ArrowRight aria-hidden className="text-muted size-3.5 shrink-0" />
                <span className="sr-only">and is now</span>{" "}
                <Value text={after} className="bg-info-wash text-info-ink" />
              </span>
            </li>
          ))}
        </ul>
      )}
      {hiddenKeys > 0 && (
        <p className="text-muted mt-2 text-xs">
          {plural(hiddenKeys, "hidden value")} cannot be compared: what may be a secret is never stored.
        </p>
      )}
    </>
  );
}

function Value({ text, className }: { text: string | null; className: string }): ReactNode {
  if (!text) return <i className="text-muted">{text === null ? "not set" : "empty"}</i>;
  return <code className={`rounded-sm px-1.5 py-0.5 whitespace-pre-wrap ${className}`}>{text}</code>;
}
