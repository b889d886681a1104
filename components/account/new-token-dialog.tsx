"use client";

import { Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import { ApiError, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useSoleMutation } from "@/components/api/queries";
import { Button } from "@/components/ui/button";
import { CodeBlock } from "@/components/ui/code-block";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { bound, SelectField, TextField } from "@/components/ui/fields";
import { Form } from "@/components/ui/form";
import { Notice } from "@/components/ui/tone";
import type { NewToken } from "@/lib/model/sign-in";
import { shellCommand } from "@/lib/wording/shell";

const EMPTY_DRAFT = { label: "", role: "viewer", expiresIn: "90d" };
const ROLES = { viewer: "Viewer: reads the plain answers", investigator: "Investigator: runs and reads everything" };
const EXPIRIES = { "7d": "In 7 days", "30d": "In 30 days", "90d": "In 90 days", "365d": "In a year", "": "Never" };

export function NewTokenDialog({ origin }: { origin: string }): ReactNode {
  const router = useRouter();
  const [draft, setDraft] = useState(EMPTY_DRAFT);
  const create = useSoleMutation({
    mutationFn: (wanted: typeof EMPTY_DRAFT) => send<NewToken>("POST", "/api/v1/tokens", wanted),
    gcTime: 0,
    onSuccess: () => {
      setDraft(EMPTY_DRAFT);
      router.refresh();
    },
  });
  const labelError = create.error instanceof ApiError && create.error.field === "label" ? create.error : null;
  const field = (name: keyof typeof draft) =>
    bound(draft[name], (value) => {
      setDraft({ ...draft, [name]: value });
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
        <Form
          className="flex flex-col gap-4"
          onSubmit={() => {
            create.mutate(draft);
          }}
        >
          <TextField
            label="Label"
            hint="What will use it, such as “nightly check”."
            error={labelError?.message}
            {...field("label")}
          />
          <SelectField label="Role" options={ROLES} {...field("role")} />
          <SelectField label="Expires" options={EXPIRIES} {...field("expiresIn")} />
          {!labelError && <ErrorNotice error={create.error} />}
          <DialogActions close="Cancel">
            <Button type="submit" variant="primary" busy={create.isPending}>
              Make token
            </Button>
          </DialogActions>
        </Form>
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
      <DialogActions close="Done" />
    </>
  );
}
