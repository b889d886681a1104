"use client";

import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { answerTo } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { Anchor } from "@/components/ui/link";
import { useToast } from "@/components/ui/toast";

// A browser may start to read the file only once it has asked where to save it.
const KEPT_MS = 60_000;

async function save(path: string): Promise<void> {
  const response = await answerTo(path);
  const link = document.createElement("a");
  link.download = /filename="(.+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? "";
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => {
    URL.revokeObjectURL(link.href);
  }, KEPT_MS);
}

/** Downloads a file of the API. A plain `download` link would show nothing on the page when the server refuses. */
export function FileLink({ onClick, ...rest }: ComponentProps<typeof Anchor>): ReactNode {
  const show = useToast();
  function download(event: MouseEvent<HTMLAnchorElement>): void {
    onClick?.(event);
    event.preventDefault();
    show(null);
    save(rest.href).catch((error: unknown) => {
      const content = <ErrorNotice error={error as Error}>The file was not downloaded.</ErrorNotice>;
      show({ on: window.location.pathname, content });
    });
  }
  return <Anchor {...rest} download onClick={download} />;
}
