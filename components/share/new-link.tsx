import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import type { NewShare } from "@/lib/model/share";

interface Props {
  share: NewShare;
  origin: string;
  onAnother: () => void;
}

export function NewLink({ share, origin, onAnother }: Props): ReactNode {
  const url = origin + share.path;
  return (
    <div className="flex flex-col gap-2">
      <p>
        <strong className="font-semibold">Copy the {share.audience}&apos;s link now.</strong> Rowtrace keeps only its
        hash, so it cannot be shown again. Anyone who has it can open it.
      </p>
      <div className="bg-code flex flex-wrap items-center justify-end gap-1 rounded-lg p-1.5">
        <input
          readOnly
          autoFocus
          aria-label="Share link"
          value={url}
          onFocus={(event) => {
            event.target.select();
          }}
          className="text-code-ink min-w-40 flex-1 rounded-md px-2 py-1.5 font-mono text-xs"
        />
        <CopyButton source={{ text: url }} />
      </div>
      <div>
        <Button onClick={onAnother}>Create another link</Button>
      </div>
    </div>
  );
}
