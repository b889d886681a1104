// A share link's secret or an API token, whole or cut short.
const SECRET = /(rt[as])[\da-f]{12,}/gi;

export const withoutSecrets = (text: string): string => text.replace(SECRET, "$1[hidden]");

/** Next and Node quote a request's address in some of their errors, and a share link's address is its secret. */
export function hideSecretsIn(stream: NodeJS.WritableStream): void {
  const write = stream.write.bind(stream) as (chunk: unknown, ...rest: unknown[]) => boolean;
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) =>
    write(withoutSecrets(typeof chunk === "string" ? chunk : Buffer.from(chunk).toString()), ...rest);
}
