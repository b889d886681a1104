import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import type { Metadata } from "next";
import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { requestReader } from "@/app/_http/context";
import { QueryProvider } from "@/components/api/queries";
import { readDisplay } from "@/components/shell/display";
import { PreferencesProvider } from "@/components/shell/preferences";
import { ReaderProvider } from "@/components/shell/reader";
import { ToastProvider } from "@/components/ui/toast";
import "./globals.css";

// Pages show the store and the config of the machine that serves them, so none may be rendered at build time.
export const dynamic = "force-dynamic";

export const metadata: Metadata = {
  title: { default: "Rowtrace", template: "%s · Rowtrace" },
  description: "Finds the rows that went missing between Kafka and ClickHouse, and shows the evidence.",
  robots: { index: false },
};

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const jar = await cookies();
  const display = readDisplay((name) => jar.get(name)?.value);
  return (
    <html lang="en" data-theme={display.theme}>
      <body>
        <ReaderProvider reader={await requestReader()}>
          <PreferencesProvider initial={display}>
            <QueryProvider>
              <ToastProvider>{children}</ToastProvider>
            </QueryProvider>
          </PreferencesProvider>
        </ReaderProvider>
      </body>
    </html>
  );
}
