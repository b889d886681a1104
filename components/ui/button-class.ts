const VARIANTS = {
  primary: "border-ink bg-ink text-card hover:opacity-85",
  plain: "border-line-strong bg-card text-ink hover:bg-sunken",
};

export type ButtonVariant = keyof typeof VARIANTS;

/** Apart from `Button`, so that a link can look like one. */
export function buttonClass(variant: ButtonVariant = "plain"): string {
  return `inline-flex h-9 shrink-0 items-center justify-center gap-1.5 rounded-lg border px-3 font-medium whitespace-nowrap aria-busy:opacity-60 [&>svg]:size-4 ${VARIANTS[variant]}`;
}
