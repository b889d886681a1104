"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Share2 } from "lucide-react";
import type { ReactNode } from "react";
import { ErrorNotice } from "@/components/api/error-notice";
import { createShare, fetchShares, type ShareRequest } from "@/components/api/shares";
import { useReader } from "@/components/shell/reader";
import { Button } from "@/components/ui/button";
import { ActionLabel } from "@/components/ui/button-look";
import { Dialog } from "@/components/ui/dialog";
import { Notice } from "@/components/ui/tone";
import type { Subject } from "@/lib/model/share";
import { NewLink } from "./new-link";
import { ShareForm } from "./share-form";
import { ShareItem } from "./share-item";

const SHOWS = {
  run: "A link needs no account, and always shows this run.",
  incident: "A link needs no account, and shows the incident's latest state.",
};

interface Props {
  subject: Subject;
  timezone: string;
  /** Null where the server answers only on loopback. */
  publicUrl: string | null;
}

export function ShareButton(props: Props): ReactNode {
  const { kind } = props.subject;
  const trigger = (
    <Button icon={Share2}>
      <ActionLabel>Share</ActionLabel>
    </Button>
  );
  return (
    <Dialog wide trigger={trigger} title={`Share this ${kind}`} description={SHOWS[kind]}>
      <Sharing {...props} />
    </Dialog>
  );
}

/** Mounted only while the dialog is open, so that closing it forgets the new link. */
function Sharing({ subject, timezone, publicUrl }: Props): ReactNode {
  const noSignIn = useReader().member?.kind === "operator";
  const shares = useQuery({
    queryKey: ["shares", subject],
    queryFn: ({ signal }) => fetchShares(subject, signal),
    retry: false,
  });
  const create = useMutation({
    mutationFn: (request: ShareRequest) => createShare(subject, request),
    onSuccess: () => shares.refetch(),
    gcTime: 0,
  });
  const revoked = shares.data?.some(({ id, status }) => id === create.data?.id && status === "revoked");
  return (
    <div className="flex flex-col gap-4">
      {(noSignIn || publicUrl === null) && (
        <Notice tone="warn">
          {noSignIn ? "No sign-in is configured" : "The config has no server.publicUrl"}, so a link works only where
          this server can be reached: on its own computer, or through a tunnel. To share further, set that up, or use
          Export.
        </Notice>
      )}
      {create.data && !revoked ? (
        <NewLink share={create.data} origin={publicUrl ?? window.location.origin} onAnother={create.reset} />
      ) : (
        <ShareForm kind={subject.kind} busy={create.isPending} error={create.error} onSubmit={create.mutate} />
      )}
      <div className="border-t pt-4">
        <h3 className="font-semibold">Links to this {subject.kind}</h3>
        <ErrorNotice error={shares.error} />
        {shares.isPending && <p className="text-muted mt-1">Loading</p>}
        {shares.data?.length === 0 && <p className="text-muted mt-1">None yet.</p>}
        <ul aria-label="Links" className="divide-y">
          {shares.data?.map((share) => (
            <li key={share.id} className="py-3 last:pb-0">
              <ShareItem share={share} timezone={timezone} />
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
