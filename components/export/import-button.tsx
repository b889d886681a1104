"use client";

import * as Popover from "@radix-ui/react-popover";
import { Upload } from "lucide-react";
import { useRouter } from "next/navigation";
import { useRef, type ReactNode } from "react";
import { call } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useSoleMutation } from "@/components/api/queries";
import { subjectPath } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { useToast } from "@/components/ui/toast";
import { Notice } from "@/components/ui/tone";
import type { ImportResult } from "@/lib/model/bundle";
import { BUNDLE_LIMITS, MIB } from "@/lib/model/bundle-limits";
import { plural } from "@/lib/wording/count";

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

function describeImport({ changed, runsAdded, notesAdded }: ImportResult, file: string): string {
  if (!changed) return `All of ${file} was here already. Nothing changed.`;
  return `Imported ${file}: ${plural(runsAdded, "new run")} and ${plural(notesAdded, "new note")}.`;
}

/** Asks for a bundle, opens what it held, and says what was new. */
export function ImportButton(): ReactNode {
  const router = useRouter();
  const show = useToast();
  const input = useRef<HTMLInputElement>(null);
  const { mutate, reset, error, variables, isPending } = useSoleMutation({
    mutationFn: upload,
    onSuccess: (result, { name }) => {
      const on = subjectPath(result.subject);
      show({
        on,
        content: (
          <Notice tone="info" alert>
            {describeImport(result, name)}
          </Notice>
        ),
      });
      router.push(on);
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
