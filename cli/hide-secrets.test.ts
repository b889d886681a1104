import { Console } from "node:console";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { TOKEN_PREFIX } from "@/lib/model/sign-in";
import { newSecret } from "@/lib/store/ids";
import { SHARE_PREFIX } from "@/lib/store/grants";
import { hideSecretsIn } from "./hide-secrets";

test("links and tokens are hidden in errors and in bytes, also when cut short", () => {
  const stream = new PassThrough();
  hideSecretsIn(stream);
  const [link, token] = [newSecret(SHARE_PREFIX), newSecret(TOKEN_PREFIX)];
  new Console(stream).error(Object.assign(new Error(`Cannot render /s/${link}/runs`), { url: link.slice(0, 30) }));
  stream.write(Buffer.from(`Bearer ${token} für parts`));
  const printed = String(stream.read());
  expect(printed).toContain("Cannot render /s/rts[hidden]/runs");
  expect(printed).toContain("Bearer rta[hidden] für parts");
  expect(printed).not.toContain(link.slice(3, 15));
});
