"use client";

import * as Popover from "@radix-ui/react-popover";
import { useMutation } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import { useRouter } from "next/navigation";
import { useRef, type ReactNode } from "react";
import { call } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { subjectPath } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import type { ImportResult } from "@/lib/model/bundle";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";

async function upload(file: File): Promise<ImportResult> {
  if (file.size > BUNDLE_LIMITS.uploadMib * MIB) {
    throw new Error(`It is over ${BUNDLE_LIMITS.uploadMib} MiB. Gzip it, or use rowtrace import.`);
  }
  return call("/api/v1/bundles", {
    method: "POST",
    headers: { "Content-Type": "application/octet-stream" },
    body: file,
  });
}

/** Asks for a bundle, and opens what it held. */
export function ImportButton(): ReactNode {
  const router = useRouter();
  const input = useRef<HTMLInputElement>(null);
  const { mutate, reset, error, variables, isPending } = useMutation({
    mutationFn: upload,
    onSuccess: ({ subject }) => {
      router.push(subjectPath(subject));
    },
  });
  return (
    <Popover.Root open={error !== null} onOpenChange={reset}>
      <Popover.Anchor asChild>
        <Button
          icon={Upload}
          title="Import a bundle from another Rowtrace"
          busy={isPending}
          onClick={() => input.current?.click()}
          label="Import"
        />
      </Popover.Anchor>
      <input
        ref={input}
        type="file"
        hidden
        aria-label="Bundle to import"
        onChange={({ currentTarget }) => {
          const [file] = currentTarget.files ?? [];
          if (file) mutate(file);
          // Or choosing the same file again, once it is mended, would not count as a change.
          currentTarget.value = "";
        }}
      />
      <Popover.Portal>
        <Popover.Content
          aria-label="The import failed"
          align="end"
          sideOffset={8}
          collisionPadding={12}
          className="z-50 w-80 max-w-[calc(100vw-1.5rem)] rounded-lg shadow-lg"
        >
          <ErrorNotice error={error}>{variables?.name} was not imported.</ErrorNotice>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
