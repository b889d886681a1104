import { useId, type ReactNode } from "react";

interface ControlProps {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string;
}

interface Props {
  label: string;
  hint?: string;
  error?: string;
  children: (control: ControlProps) => ReactNode;
}

/** Ties a control to its label, and to its hint or error. */
export function Field({ label, hint, error, children }: Props): ReactNode {
  const id = useId();
  const noteId = `${id}-note`;
  return (
    <div className="min-w-0">
      <label htmlFor={id} className="mb-1.5 block font-medium">
        {label}
      </label>
      {children({ id, "aria-invalid": error !== undefined, "aria-describedby": noteId })}
      <p
        id={noteId}
        className={`mt-1.5 text-xs wrap-anywhere empty:hidden ${error ? "text-bad-ink font-medium" : "text-muted"}`}
      >
        {error ?? hint}
      </p>
    </div>
  );
}
