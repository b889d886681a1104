"use client";

import { KeyRound } from "lucide-react";
import { useRef, type ReactNode } from "react";
import { send } from "@/components/api/client";
import { useSoleMutation } from "@/components/api/queries";
import { Button } from "@/components/ui/button";
import { TextField } from "@/components/ui/fields";
import { Form } from "@/components/ui/form";
import { Notice } from "@/components/ui/tone";

interface Props {
  password: boolean;
  provider: string | null;
  next: string;
  /** What went wrong at the provider, before this page was loaded. */
  problem: string | null;
}

export function SignInForm({ password, provider, next, problem }: Props): ReactNode {
  // The fields keep their own text, so that whatever a password manager fills in before hydration stays.
  const nameField = useRef<HTMLInputElement>(null);
  const passwordField = useRef<HTMLInputElement>(null);
  const attempt = useSoleMutation({
    // With no account it goes through the provider. Either way the answer says where the browser goes next.
    mutationFn: (account: { name: string; password: string } | null) =>
      send<{ location: string }>("POST", account ? "/auth/sign-in" : "/auth/oidc", { ...account, next }),
    onSuccess: ({ location }) => {
      window.location.assign(location);
    },
    onError: (_error, account) => {
      if (!account) return;
      passwordField.current?.focus();
      passwordField.current?.select();
    },
  });
  const message = attempt.isIdle ? problem : attempt.error?.message;

  return (
    <>
      {message && (
        <Notice tone="bad" alert>
          {message}
        </Notice>
      )}
      {provider !== null && (
        <Button
          variant="primary"
          icon={KeyRound}
          busy={attempt.isPending && !attempt.variables}
          onClick={() => {
            attempt.mutate(null);
          }}
        >
          <span className="truncate">Continue with {provider}</span>
        </Button>
      )}
      {provider !== null && password && (
        <p className="text-muted flex items-center gap-3 text-xs before:border-line after:border-line before:flex-1 before:border-t after:flex-1 after:border-t">
          or with a local account
        </p>
      )}
      {password && (
        <Form
          method="post"
          className="flex flex-col gap-4"
          onSubmit={() => {
            attempt.mutate({ name: nameField.current?.value ?? "", password: passwordField.current?.value ?? "" });
          }}
        >
          <TextField
            label="Name"
            ref={nameField}
            name="name"
            required
            autoFocus={provider === null}
            autoComplete="username"
            autoCapitalize="none"
            spellCheck={false}
          />
          <TextField
            label="Password"
            ref={passwordField}
            name="password"
            type="password"
            required
            autoComplete="current-password"
          />
          <Button
            type="submit"
            variant={provider === null ? "primary" : "plain"}
            busy={attempt.isPending && attempt.variables !== null}
          >
            Sign in
          </Button>
        </Form>
      )}
      <noscript>Signing in takes JavaScript. Turn it on for this site.</noscript>
    </>
  );
}
