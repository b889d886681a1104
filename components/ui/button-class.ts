const VARIANTS = {
  primary: "border-ink bg-ink text-card px-(--button-pad,0.75rem) hover:opacity-85",
  plain: "border-line-strong bg-card text-ink hover:bg-sunken px-(--button-pad,0.75rem)",
  danger: "border-bad-ink bg-bad-ink text-card px-(--button-pad,0.75rem) hover:opacity-85",
  quiet: "text-muted hover:bg-sunken hover:text-ink aria-expanded:bg-sunken border-transparent px-2",
};

export type ButtonVariant = keyof typeof VARIANTS;

/** Apart from `Button`, so that a link can look like one. */
export function buttonClass(variant: ButtonVariant = "plain"): string {
  return `inline-flex h-9 shrink-0 items-center justify-center gap-1.5 rounded-lg border font-medium whitespace-nowrap aria-disabled:cursor-default aria-disabled:opacity-60 [&>svg]:size-4 ${VARIANTS[variant]}`;
}
