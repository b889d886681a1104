import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { servicePath } from "../paths";
import { MissingToolError } from "./java";
import { LOOPBACK } from "./ports";

/** The paths of a certificate and its key, both PEM. The key is PKCS #8 with no passphrase. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface Certificates {
  /** The lab's private authority. Its key lies beside it, for `issueCertificate`. */
  ca: string;
  /** Good for 127.0.0.1 and localhost. */
  server: KeyPair;
  /** For the subject CN=rowtrace. */
  client: KeyPair;
}

const DAYS = "365";

async function openssl(...args: string[]): Promise<void> {
  try {
    await promisify(execFile)("openssl", args);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new MissingToolError("The lab needs openssl, and it is not on the PATH. Install the package openssl.");
  }
}

const keyBeside = (cert: string): string => cert.replace(/\.pem$/, ".key");

async function certify(
  folder: string,
  name: string,
  extensions: string[],
  ca: string | null,
  above = "",
): Promise<KeyPair> {
  fs.mkdirSync(folder, { recursive: true });
  const file = (ending: string): string => path.join(folder, `${name}.${ending}`);
  const [cert, key] = [file("pem"), file("key")];
  fs.writeFileSync(file("ext"), `${extensions.join("\n")}\n`);
  // An elliptic key is made at once, where RSA would take a good part of a second.
  const curve = ["-pkeyopt", "ec_paramgen_curve:prime256v1", "-pkeyopt", "ec_param_enc:named_curve"];
  await openssl("genpkey", "-algorithm", "EC", ...curve, "-out", key);
  await openssl("req", "-new", "-key", key, "-subj", `${above}/CN=${name}`, "-out", file("csr"));
  const signer = ca === null ? ["-signkey", key] : ["-CA", ca, "-CAkey", keyBeside(ca)];
  const terms = ["-days", DAYS, "-sha256", "-set_serial", `0x${randomBytes(8).toString("hex")}`];
  await openssl("x509", "-req", "-in", file("csr"), ...signer, ...terms, "-extfile", file("ext"), "-out", cert);
  return { cert, key };
}

/** Makes an authority that nobody trusts yet, and returns the path of its certificate. */
export async function makeAuthority(folder: string, name: string): Promise<string> {
  const extensions = ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign"];
  return (await certify(folder, name, extensions, null)).cert;
}

/**
 * A certificate for CN=`name`, put beside its authority. With `altNames`, such as DNS:localhost, it is a server's.
 * `above` is the rest of its subject, such as /O=Shop.
 */
export function issueCertificate(ca: string, name: string, altNames: string[] = [], above = ""): Promise<KeyPair> {
  const names = altNames.length > 0 ? [`subjectAltName=${altNames.join()}`] : [];
  return certify(path.dirname(ca), name, ["basicConstraints=CA:FALSE", ...names], ca, above);
}

/** What `up` makes once, before any server starts. */
export async function makeCertificates(folder: string = servicePath("certificates")): Promise<Certificates> {
  const ca = await makeAuthority(folder, "rowtrace-lab-ca");
  const [server, client] = await Promise.all([
    issueCertificate(ca, "lab-server", [`IP:${LOOPBACK}`, "DNS:localhost"]),
    issueCertificate(ca, "rowtrace"),
  ]);
  return { ca, server, client };
}
