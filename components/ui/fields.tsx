import { ChevronDown } from "lucide-react";
import { useId, type ComponentProps, type ReactNode } from "react";

type Props<Tag extends "input" | "textarea" | "select"> = Omit<ComponentProps<Tag>, "id" | "children"> &
  Omit<FieldProps, "children">;

export function TextField({ label, hint, error, className = "", ...rest }: Props<"input">): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => <input {...rest} {...control} className={`control ${className}`} />}
    </Field>
  );
}

export function TextArea({ label, hint, error, className = "", ...rest }: Props<"textarea">): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => <textarea rows={3} {...rest} {...control} className={`control block ${className}`} />}
    </Field>
  );
}

/** Labels by value. Values that people chose come as pairs, since an object would put the numeric ones first. */
type SelectProps = Props<"select"> & { options: Record<string, string> | [value: string, label: string][] };

export function SelectField({ label, hint, error, options, className = "", ...rest }: SelectProps): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => (
        <div className="relative">
          <select {...rest} {...control} className={`control appearance-none truncate pr-9 ${className}`}>
            {(Array.isArray(options) ? options : Object.entries(options)).map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
          <ChevronDown
            aria-hidden
            className="text-muted pointer-events-none absolute top-1/2 right-3 size-4 -translate-y-1/2"
          />
        </div>
      )}
    </Field>
  );
}

interface ControlProps {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string;
}

interface FieldProps {
  label: string;
  hint?: string;
  error?: string;
  children: (control: ControlProps) => ReactNode;
}

/** Ties a control to its label, and to its hint or error. */
export function Field({ label, hint, error, children }: FieldProps): ReactNode {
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

/** Ties a field to a piece of state. */
export function bound(
  value: string,
  set: (value: string) => void,
): { value: string; onChange: (event: { target: { value: string } }) => void } {
  return {
    value,
    onChange: ({ target }) => {
      set(target.value);
    },
  };
}
