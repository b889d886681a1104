import { createPrivateKey, X509Certificate, type KeyObject } from "node:crypto";
import { createSecureContext } from "node:tls";
import { inField, InputError } from "@/lib/input/errors";
import { decodeText } from "@/lib/input/text";
import type { TlsSettings } from "@/lib/model/connections";
import { readSmallFile } from "./small-file";

// No refusal here holds a path or any of the file.

interface PemBlock {
  label: string;
  text: string;
}

const BLOCK = /-----BEGIN ([A-Z\d ]+)-----((?:(?!-----)[^])*)-----END \1-----/g;
const OLD_CIPHER = /Proc-Type:\s*4,ENCRYPTED\s+(DEK-Info:\s*\S+)/;

export const isPemText = (value: string): boolean => value.includes("-----BEGIN ");

/** The blocks of PEM text, or of the file that `value` names. */
export function readPem(value: string): PemBlock[] {
  if (isPemText(value)) return blocksIn(value);
  const bytes = readSmallFile(value, "This file");
  const text = decodeText(bytes);
  if (text === null || !isPemText(text)) throw new InputError(whyNotPem(bytes, text));
  return blocksIn(text);
}

/** Each block is written anew, since YAML folds lines into spaces and variables often hold `\n` as two characters. */
function blocksIn(text: string): PemBlock[] {
  const blocks = [...text.replace(/\\[rn]/g, "\n").matchAll(BLOCK)].map(([, label = "", body = ""]) => {
    const cipher = OLD_CIPHER.exec(body)?.[1];
    const headers = cipher ? ["Proc-Type: 4,ENCRYPTED", cipher, ""] : [];
    const base64 = body.replace(OLD_CIPHER, "").replace(/\s/g, "");
    const lines = [`-----BEGIN ${label}-----`, ...headers, ...(base64.match(/.{1,64}/g) ?? [])];
    return { label, text: `${lines.join("\n")}\n-----END ${label}-----\n` };
  });
  if (blocks.length < text.split("-----BEGIN ").length - 1) {
    throw new InputError("This PEM is cut short: a BEGIN line has no END line. Copy it again, whole.");
  }
  return blocks;
}

function whyNotPem(bytes: Buffer, text: string | null): string {
  if (text?.trim() === "") return "This file is empty. Put the PEM text in it.";
  const fromPkcs12 =
    "openssl pkcs12 -in store.p12 -nokeys -out certs.pem, and for a key: openssl pkcs12 -in store.p12 -nocerts -nodes -out key.pem";
  if (["feedfeed", "cececece"].includes(bytes.toString("hex", 0, 4))) {
    return `This is a Java keystore (JKS), not PEM. Convert it: keytool -importkeystore -srckeystore store.jks -destkeystore store.p12 -deststoretype PKCS12, then ${fromPkcs12}`;
  }
  const [tag, length = 0] = bytes;
  if (tag === 0x30 && (length >= 0x80 || length === bytes.length - 2)) {
    // Of the DER structures met here, only PKCS#12 begins with the version 3.
    const start = 2 + (length > 0x80 ? length - 0x80 : 0);
    return bytes.toString("hex", start, start + 3) === "020103"
      ? `This is a PKCS#12 store, not PEM. Convert it: ${fromPkcs12}`
      : "This is DER, not PEM. Convert it: openssl x509 -inform der -in cert.der -out cert.pem, or for a key: openssl pkey -inform der -in key.der -out key.pem";
  }
  if (text?.trimStart().startsWith("LS0tLS1CRUdJTi")) {
    return "This is PEM wrapped in Base64, as a Kubernetes secret shows it. Unwrap it: base64 -d";
  }
  return "This file is not PEM. Name one that has a -----BEGIN line.";
}

export function certificatesIn(blocks: PemBlock[]): X509Certificate[] {
  const found = blocks.filter(({ label }) => /^(TRUSTED |X509 )?CERTIFICATE$/.test(label));
  if (found.length === 0) {
    throw new InputError(
      blocks.some(({ label }) => label === "PKCS7")
        ? "This is a PKCS#7 bundle. Convert it: openssl pkcs7 -print_certs -in certs.p7b -out certs.pem"
        : "This holds no certificate. Name the file that has -----BEGIN CERTIFICATE-----.",
    );
  }
  return found.map(({ text }, index) => {
    try {
      return new X509Certificate(text);
    } catch {
      throw new InputError(`Certificate ${index + 1} of ${found.length} in this is damaged. Copy it again, whole.`);
    }
  });
}

/** A refusal names the key of `tls` that is at fault. */
export function readClient(
  cert: string,
  key: string | undefined,
  passphrase: string | undefined,
): TlsSettings["client"] {
  const certBlocks = inField("cert", () => readPem(cert));
  const chain = inField("cert", () => certificatesIn(certBlocks));
  // One file may hold both.
  const keyBlocks = key === undefined ? certBlocks : inField("key", () => readPem(key));
  const pem = keyBlocks.find(({ label }) => label.endsWith("PRIVATE KEY"))?.text;
  if (pem === undefined) {
    throw key === undefined
      ? new InputError("This is missing. A certificate needs its key: add key: client.key", "key")
      : new InputError("This holds no private key. Name the file that has -----BEGIN PRIVATE KEY-----.", "key");
  }
  const opened = openKey(pem, passphrase);
  const own = chain.find((certificate) => certificate.checkPrivateKey(opened));
  if (!own)
    throw new InputError("This is not the key of the certificate in cert. Use the pair issued together.", "key");
  // TLS sends the client's own certificate first, wherever a converted keystore has put it.
  const ordered = [own, ...chain.filter((other) => other !== own)];
  const client = { cert: ordered.join(""), key: pem, passphrase: passphrase ?? null };
  try {
    createSecureContext({ ...client, passphrase });
  } catch (error) {
    const { code = "unknown error" } = error as NodeJS.ErrnoException;
    throw new InputError(`OpenSSL will not use this certificate (${code}). Have a stronger one issued.`, "cert");
  }
  return client;
}

function openKey(key: string, passphrase: string | undefined): KeyObject {
  const isEncrypted = /BEGIN ENCRYPTED|4,ENCRYPTED/.test(key);
  if (isEncrypted && passphrase === undefined) {
    throw new InputError(
      'This is missing, and the key is encrypted. Add passphrase: "${KEY_PASSPHRASE}"',
      "passphrase",
    );
  }
  try {
    return createPrivateKey({ key, passphrase });
  } catch {
    const check = "Check it with: openssl pkey -noout -in";
    if (isEncrypted) throw new InputError(`This does not open the key. ${check} client.key`, "passphrase");
    throw new InputError(`This key is damaged, or not in a form for TLS. ${check} FILE`, "key");
  }
}
