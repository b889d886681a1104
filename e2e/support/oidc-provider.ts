import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

export const CLIENT = { clientId: "rowtrace", clientSecret: "client-SECRET-5b1d+/=&" };

// The package's own sign-in page loads a font from the internet.
const LOGIN_PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>User <input name="user"></label><button>Allow</button><button name="deny">Deny</button></form>`;

/** A real OpenID provider on loopback. It takes any user name, and asks for no password. */
export class OidcProvider {
  /** Each user's groups. Someone who is not here gets no such claim. */
  readonly groups = new Map<string, string[]>();
  /** At localhost, which is another site than 127.0.0.1, so the browser applies its cross-site rules for cookies. */
  issuer = "";
  private readonly server = http.createServer();

  async start(): Promise<void> {
    await once(this.server.listen(this.issuer ? Number(new URL(this.issuer).port) : 0, "127.0.0.1"), "listening");
    this.issuer = `http://localhost:${(this.server.address() as AddressInfo).port}`;
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  register(redirectUri: string, claimsIn: "id-token" | "userinfo"): void {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const provider = new Provider(this.issuer, {
      clients: [{ client_id: CLIENT.clientId, client_secret: CLIENT.clientSecret, redirect_uris: [redirectUri] }],
      jwks: { keys: [privateKey.export({ format: "jwk" })] },
      cookies: { keys: ["for tests only"] },
      claims: { openid: ["sub"], profile: ["preferred_username"], groups: ["groups"] },
      conformIdTokenClaims: claimsIn === "userinfo",
      features: { devInteractions: { enabled: false }, userinfo: { enabled: claimsIn === "userinfo" } },
      pkce: { required: () => true },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_ctx, sub) => ({
        accountId: sub,
        claims: () => ({ sub, preferred_username: `${sub}@example.com`, groups: this.groups.get(sub) }),
      }),
    });
    const answer = provider.callback();
    this.server.removeAllListeners("request").on("request", (request, response) => {
      void (request.url?.startsWith("/interaction/")
        ? interact(provider, request, response)
        : answer(request, response));
    });
  }
}

async function interact(provider: Provider, request: http.IncomingMessage, response: http.ServerResponse) {
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html").end(LOGIN_PAGE);
    return;
  }
  const form = new URLSearchParams(await text(request));
  const accountId = form.get("user") ?? "";
  const grant = new provider.Grant({ accountId, clientId: CLIENT.clientId });
  grant.addOIDCScope("openid profile groups");
  const result = form.has("deny")
    ? { error: "access_denied" }
    : { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}
