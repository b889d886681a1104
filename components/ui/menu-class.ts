/** A link or a button that is one row of a popover. */
export const MENU_ITEM =
  "hover:bg-sunken flex min-h-9 w-full items-center gap-2.5 rounded-lg px-2.5 py-1.5 text-left font-medium -outline-offset-2 [&>svg]:text-muted [&>svg]:size-4 [&>svg]:shrink-0";
