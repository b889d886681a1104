"use client";

import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import { revokeToken } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { Button } from "@/components/ui/button";
import { Dialog, DialogActions, DialogClose } from "@/components/ui/dialog";

export function RevokeTokenDialog({ id, label }: { id: string; label: string }): ReactNode {
  const router = useRouter();
  const [open, setOpen] = useState(false);
  const revoke = useMutation({
    mutationFn: revokeToken,
    onSuccess: () => {
      setOpen(false);
      router.refresh();
    },
  });
  return (
    <Dialog
      title={`Revoke the token for ${label}?`}
      description="Whatever uses it is refused from its next request on. This cannot be undone."
      trigger={<Button aria-label={`Revoke ${label}`}>Revoke</Button>}
      open={open}
      onOpenChange={setOpen}
    >
      <ErrorNotice error={revoke.error} />
      <DialogActions>
        <DialogClose asChild>
          <Button>Keep it</Button>
        </DialogClose>
        <Button
          variant="danger"
          busy={revoke.isPending}
          onClick={() => {
            revoke.mutate(id);
          }}
        >
          Revoke token
        </Button>
      </DialogActions>
    </Dialog>
  );
}
