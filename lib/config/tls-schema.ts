import { isIP } from "node:net";
import { z } from "zod";
import { attempt, InputError } from "@/lib/input/errors";
import type { TlsSettings } from "@/lib/model/connections";
import { certificatesIn, isPemText, readClient, readPem } from "./pem";
import { flag, refuse, secret, section, text } from "./values";

export const FILE_KEYS = ["ca", "cert", "key"] as const;

const keys = section("tls: true, or tls: { ca: ca.pem }", {
  ca: text("ca: ca.pem").optional(),
  cert: text("cert: client.pem").optional(),
  key: text("key: client.key").optional(),
  passphrase: secret.optional(),
  servername: text("servername: db.example.com")
    .refine(
      (name) => /^[\w.-]*$/.test(name) && isIP(name) === 0,
      "This must be a host's name alone, not an IP address: servername: db.example.com",
    )
    .optional(),
});

function readSettings(entry: z.output<typeof keys>, ctx: z.RefinementCtx): TlsSettings {
  const { ca, cert, key, passphrase, servername } = entry;
  const under = <T>(name: string, read: () => T): T | null => {
    const result = attempt(read);
    if (!(result instanceof InputError)) return result;
    refuse(ctx, result.field ?? name, result.message);
    return null;
  };
  const trusted = ca === undefined ? null : under("ca", () => certificatesIn(readPem(ca)).join(""));
  const client = cert === undefined ? null : under("cert", () => readClient(cert, key, passphrase));
  if (cert === undefined && (key ?? passphrase) !== undefined) {
    refuse(ctx, "cert", "This is missing. A key needs its certificate: add cert: client.pem");
  }
  const files = Object.entries({ ca, cert, key: key ?? cert }).filter(([, source]) => source && !isPemText(source));
  return { ca: trusted, client, servername: servername ?? null, files: Object.fromEntries(files) };
}

/** The key `tls` of any connection. It is undefined where it is absent or false. Nothing turns verification off. */
export const tls: z.ZodType<TlsSettings | undefined> = z
  .preprocess((value): unknown => {
    const isOn = flag.safeParse(value).data;
    return isOn === undefined ? value : isOn ? {} : undefined;
  }, keys.transform(readSettings).optional())
  .optional();
