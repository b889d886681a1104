import Image from "next/image";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";

/** The frame of the pages for signing in and out. It has no navigation, since that would lead nowhere. */
export function Door({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="mx-auto flex min-h-dvh w-full max-w-sm flex-col justify-center gap-5 px-3 pt-8 pb-24">
      <p className="flex items-center justify-center gap-2 text-lg font-bold tracking-tight">
        <Image src="/icon.svg" alt="" width={28} height={28} loading="eager" />
        Rowtrace
      </p>
      <Card className="flex flex-col gap-4">
        <h1 className="text-lg font-semibold">{title}</h1>
        {children}
      </Card>
    </main>
  );
}
