import { useId, type ReactNode } from "react";

interface Props<T extends string> {
  legend: string;
  options: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
}

/** A row of real radio buttons, so that arrow keys and screen readers work as they do everywhere. */
export function Segmented<T extends string>({ legend, options, value, onChange }: Props<T>): ReactNode {
  const name = useId();
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1.5 font-medium">{legend}</legend>
      <div className="bg-sunken flex gap-0.5 rounded-lg border p-0.5">
        {(Object.keys(options) as T[]).map((option) => (
          <label
            key={option}
            className="text-muted hover:text-ink has-checked:bg-ink has-checked:text-card relative flex-auto rounded-md px-1 py-1.5 text-center font-medium whitespace-nowrap max-sm:text-[13px] sm:px-1.5"
          >
            <input
              type="radio"
              name={name}
              checked={option === value}
              onChange={() => {
                onChange(option);
              }}
              className="absolute inset-0 size-full cursor-pointer appearance-none rounded-md"
            />
            {options[option]}
          </label>
        ))}
      </div>
    </fieldset>
  );
}
