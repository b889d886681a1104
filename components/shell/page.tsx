import type { ReactNode } from "react";
import { Header } from "./header";
import { PageBar, type Crumb } from "./page-bar";

interface Props {
  /** The way from a section's list down to this page. */
  trail?: Crumb[];
  actions?: ReactNode;
  /** One column, about as wide as a sheet of paper. */
  narrow?: boolean;
  children: ReactNode;
}

const WIDE = "mx-auto w-full max-w-400 px-3 sm:px-6";
const NARROW = "mx-auto w-full max-w-204 px-3 sm:px-6";

export function Page({ trail = [], actions, narrow = false, children }: Props): ReactNode {
  const frame = narrow ? NARROW : WIDE;
  return (
    <>
      <a href="#content" className="bg-card fixed -top-20 left-2 z-50 rounded-lg px-3 py-2 focus:top-2 print:hidden">
        Skip to content
      </a>
      <Header frame={WIDE} guestFrame={frame} />
      <main id="content" className={`${frame} flex flex-col gap-4 pt-4 pb-4 sm:pb-12 print:max-w-none print:p-0`}>
        <PageBar trail={trail} actions={actions} />
        {children}
      </main>
    </>
  );
}
