import { isIP } from "node:net";
import { createSecureContext } from "node:tls";
import { z } from "zod";
import type { TlsSettings } from "@/lib/model/connections";
import { certificatesIn, isEncrypted, isPemText, keyBlockIn, openKey, PemError, readPem } from "./pem";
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
type Entry = z.output<typeof keys>;

class Refusal extends Error {
  constructor(
    readonly key: keyof Entry,
    message: string,
  ) {
    super(message);
  }
}

function under<T>(key: keyof Entry, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof PemError ? new Refusal(key, error.message) : error;
  }
}

function readClient({ cert, key, passphrase }: Entry): TlsSettings["client"] {
  if (cert === undefined) {
    if ((key ?? passphrase) === undefined) return null;
    throw new Refusal("cert", "This is missing. A key needs its certificate: add cert: client.pem");
  }
  const certBlocks = under("cert", () => readPem(cert));
  const chain = under("cert", () => certificatesIn(certBlocks));
  // One file may hold both.
  const block = keyBlockIn(key === undefined ? certBlocks : under("key", () => readPem(key)));
  if (!block) {
    throw new Refusal(
      "key",
      key === undefined
        ? "This is missing. A certificate needs its key: add key: client.key"
        : "This holds no private key. Name the file that has -----BEGIN PRIVATE KEY-----.",
    );
  }
  if (isEncrypted(block) && passphrase === undefined) {
    throw new Refusal("passphrase", 'This is missing, and the key is encrypted. Add passphrase: "${KEY_PASSPHRASE}"');
  }
  const opened = openKey(block, passphrase);
  if (!opened) {
    throw isEncrypted(block)
      ? new Refusal("passphrase", "This does not open the key. Check it with: openssl pkey -noout -in client.key")
      : new Refusal(
          "key",
          "This key is damaged, or not in a form for TLS. Check it with: openssl pkey -noout -in FILE",
        );
  }
  const own = chain.find((certificate) => certificate.checkPrivateKey(opened));
  if (!own) throw new Refusal("key", "This is not the key of the certificate in cert. Use the pair issued together.");
  // TLS sends the client's own certificate first, wherever a converted keystore has put it.
  const ordered = [own, ...chain.filter((other) => other !== own)];
  const client = { cert: ordered.join(""), key: block.text, passphrase: passphrase ?? null };
  try {
    createSecureContext({ ...client, passphrase });
  } catch (error) {
    const { code = "unknown error" } = error as NodeJS.ErrnoException;
    throw new Refusal("cert", `OpenSSL will not use this certificate (${code}). Have a stronger one issued.`);
  }
  return client;
}

function readSettings(entry: Entry, ctx: z.RefinementCtx): TlsSettings {
  const attempt = <T>(read: () => T): T | null => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refuse(ctx, error.key, error.message);
      return null;
    }
  };
  const { ca, servername = null } = entry;
  const sources = { ...entry, key: entry.key ?? entry.cert };
  const files: TlsSettings["files"] = {};
  for (const key of FILE_KEYS) {
    const source = sources[key];
    if (source !== undefined && !isPemText(source)) files[key] = source;
  }
  return {
    ca: ca === undefined ? null : attempt(() => under("ca", () => certificatesIn(readPem(ca)).join(""))),
    client: attempt(() => readClient(entry)),
    servername,
    files,
  };
}

/** The key `tls` of any connection. It is undefined where it is absent or false. Nothing turns verification off. */
export const tls: z.ZodType<TlsSettings | undefined> = z
  .preprocess((value): unknown => {
    const isOn = flag.safeParse(value).data;
    return isOn === undefined ? value : isOn ? {} : undefined;
  }, keys.transform(readSettings).optional())
  .optional();

/** For `superRefine` on a connection with a `url`: its scheme decides on TLS, so `tls` beside http:// would be ignored. */
export function checkTlsFitsUrl(entry: { url?: string; tls?: TlsSettings }, ctx: z.RefinementCtx): void {
  if (entry.tls === undefined || typeof entry.url !== "string" || !entry.url.startsWith("http:")) return;
  refuse(ctx, "tls", "The url starts with http://, so nothing would be encrypted. Write https://, or remove tls.");
}
