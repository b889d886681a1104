"use client";

import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import { ApiError, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { Button } from "@/components/ui/button";
import { CodeBlock } from "@/components/ui/code-block";
import { Dialog, DialogActions, DialogClose } from "@/components/ui/dialog";
import { SelectField, TextField } from "@/components/ui/fields";
import { Notice } from "@/components/ui/tone";
import type { NewToken } from "@/lib/model/sign-in";
import { shellCommand } from "@/lib/wording/shell";

const EMPTY_DRAFT = { label: "", role: "viewer", expiresIn: "90d" };
const ROLE_OPTIONS = [
  { value: "viewer", label: "Viewer: reads the plain answers" },
  { value: "investigator", label: "Investigator: runs and reads everything" },
];
const EXPIRY_OPTIONS = [
  { value: "7d", label: "In 7 days" },
  { value: "30d", label: "In 30 days" },
  { value: "90d", label: "In 90 days" },
  { value: "365d", label: "In a year" },
  { value: "", label: "Never" },
];

export function NewTokenDialog({ origin }: { origin: string }): ReactNode {
  const router = useRouter();
  const [draft, setDraft] = useState(EMPTY_DRAFT);
  const create = useMutation({
    mutationFn: (wanted: typeof EMPTY_DRAFT) => send<NewToken>("POST", "/api/v1/tokens", wanted),
    gcTime: 0,
    onSuccess: () => {
      setDraft(EMPTY_DRAFT);
      router.refresh();
    },
  });
  const labelError = create.error instanceof ApiError && create.error.field === "label" ? create.error : null;
  const bound = (field: keyof typeof draft) => ({
    value: draft[field],
    onChange: ({ target }: { target: { value: string } }) => {
      setDraft({ ...draft, [field]: target.value });
    },
  });

  return (
    <Dialog
      title={create.data ? `Token for ${create.data.label}` : "New API token"}
      trigger={
        <Button variant="primary" icon={Plus}>
          New token
        </Button>
      }
      onOpenChange={() => {
        if (!create.isPending) create.reset();
      }}
    >
      {create.data ? (
        <MadeToken secret={create.data.secret} origin={origin} />
      ) : (
        <form
          className="flex flex-col gap-4"
          onSubmit={(event) => {
            event.preventDefault();
            create.mutate(draft);
          }}
        >
          <TextField
            label="Label"
            hint="What will use it, such as “nightly check”."
            error={labelError?.message}
            {...bound("label")}
          />
          <SelectField label="Role" options={ROLE_OPTIONS} {...bound("role")} />
          <SelectField label="Expires" options={EXPIRY_OPTIONS} {...bound("expiresIn")} />
          {!labelError && <ErrorNotice error={create.error} />}
          <DialogActions>
            <DialogClose asChild>
              <Button>Cancel</Button>
            </DialogClose>
            <Button type="submit" variant="primary" busy={create.isPending}>
              Make token
            </Button>
          </DialogActions>
        </form>
      )}
    </Dialog>
  );
}

function MadeToken({ secret, origin }: { secret: string; origin: string }): ReactNode {
  const example = `curl -H "Authorization: Bearer $ROWTRACE_TOKEN" ${shellCommand(`${origin}/api/v1/me`)}`;
  return (
    <>
      <Notice tone="warn" alert>
        Copy it now. Rowtrace keeps only its hash, and cannot show it again.
      </Notice>
      <CodeBlock label="Token" language="shell" text={secret} />
      <CodeBlock label="Try it, with the token in ROWTRACE_TOKEN" language="shell" text={example} />
      <DialogActions>
        <DialogClose asChild>
          <Button variant="primary">Done</Button>
        </DialogClose>
      </DialogActions>
    </>
  );
}
