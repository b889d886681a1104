import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useTransition } from "react";

export interface Change<Input> {
  send: (input: Input) => void;
  /** True until the page shows the change. */
  busy: boolean;
  error: Error | null;
  reset: () => void;
}

/** Sends a change, and has the server render the page again. What `onShown` sets appears together with the new page. */
export function useChange<Input = void>(
  request: (input: Input) => Promise<unknown>,
  onShown?: () => void,
): Change<Input> {
  const router = useRouter();
  const [refreshing, startTransition] = useTransition();
  const { mutate, isPending, error, reset } = useMutation({
    mutationFn: request,
    onSuccess: () => {
      startTransition(() => {
        router.refresh();
        onShown?.();
      });
    },
  });
  const busy = isPending || refreshing;
  const send = (input: Input): void => {
    if (!busy) mutate(input);
  };
  return { send, busy, error, reset };
}
