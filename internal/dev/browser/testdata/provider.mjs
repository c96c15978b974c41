// Runs oidc-provider, a certified OpenID Connect provider, on loopback, and prints its issuer.
// Arguments: the folder in which it is installed, and the inbox's redirect URI.
// Its login page takes any name, and a fault to put into that one sign-on.

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const [folder, redirect] = process.argv.slice(2);
const installed = (name) => import(createRequire(`${folder}/`).resolve(name));
const [{ Provider }, { SignJWT, decodeJwt }] = await Promise.all([installed("oidc-provider"), installed("jose")]);

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://localhost:${server.address().port}`; // another site than the inbox's, as a real one is
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(issuer, {
  clients: [{ client_id: "countersign", client_secret: "a secret/with+signs", redirect_uris: [redirect] }],
  jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid: "only" }] },
  cookies: { keys: ["for tests"] },
  features: { devInteractions: { enabled: false } },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
});

const wrongClaims = { issuer: { iss: `${issuer}/other` }, audience: { aud: "other" }, nonce: { nonce: "other" }, signature: {} };
let fault, lastCode;

provider.use(async (context, next) => {
  await next();
  if (context.path === "/token" && context.body.id_token && fault in wrongClaims) {
    const key = fault === "signature" ? generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey : privateKey;
    const claims = { ...decodeJwt(context.body.id_token), ...wrongClaims[fault] };
    context.body.id_token = await new SignJWT(claims).setProtectedHeader({ alg: "RS256", kid: "only" }).sign(key);
  }
  if (context.response.get("location")?.startsWith(redirect)) {
    const back = new URL(context.response.get("location"));
    if (fault === "state") back.searchParams.set("state", "other");
    if (fault === "code") back.searchParams.set("code", lastCode);
    if (fault === "none") lastCode = back.searchParams.get("code");
    context.set("location", back.href);
  }
});

async function logIn(request, response) {
  if (request.method === "GET") {
    response.setHeader("content-type", "text/html");
    return response.end(`<form method="post"><label>Login <input name="login"></label>
      <label>Fault <input name="fault" value="none"></label><button>Log in</button></form>`);
  }
  const form = new URLSearchParams(await text(request));
  const grant = new provider.Grant({ accountId: form.get("login"), clientId: "countersign" });
  grant.addOIDCScope("openid");
  fault = form.get("fault");
  await provider.interactionFinished(request, response, { login: { accountId: form.get("login") }, consent: { grantId: await grant.save() } });
}

const protocol = provider.callback();
server.on("request", (request, response) => (request.url.startsWith("/interaction/") ? logIn : protocol)(request, response));
console.log(`issuer ${issuer}`);
