import { kindOfToken, type Settings } from "@tutti/shared";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Api } from "../api.ts";
import { type Caller, requireScope } from "../caller.ts";
import { HttpError } from "../problems.ts";
import { Credentials } from "./credentials.ts";
import { checkOrigin, isRead, type Offer, offerOf } from "./offer.ts";
import { onceOver, Quotas } from "./quotas.ts";
import { Rates } from "./rates.ts";

declare module "fastify" {
  interface FastifyRequest {
    offer: Offer;
  }
  interface FastifyContextConfig {
    takesSignInCode?: boolean;
  }
}

export type GatedApi = Api & { gate: Gate };

const unauthorized = (fault: string): HttpError =>
  new HttpError(
    401,
    "unauthorized",
    `${fault}. Send "Authorization: Bearer TOKEN", with an API key or the admin token.`,
  );

const ended = (): HttpError => unauthorized("The key or session has ended");

/** Decides who gets in, and for how long. */
export class Gate {
  readonly credentials: Credentials;
  readonly quotas: Quotas;
  private readonly settings: Settings;
  private readonly failures: Rates;

  private constructor(api: Api, credentials: Credentials) {
    this.credentials = credentials;
    this.settings = api.backbone.settings;
    this.quotas = new Quotas(api);
    this.failures = new Rates(this.quotas.counters, "failed-sign-ins");
  }

  static async open(api: Api): Promise<Gate> {
    return new Gate(api, await Credentials.open(api.backbone, api.stopping));
  }

  /** Sets the request's caller, or refuses it before its body is read. */
  async admit(request: FastifyRequest): Promise<void> {
    const offer = offerOf(request);
    if (!offer) throw unauthorized("No token was sent");
    checkOrigin(request, offer, this.settings.allowedOrigins);
    const caller = await this.identify(request, offer);
    request.offer = offer;
    request.caller = caller;
    await this.quotas.countRequest(caller);
    const { scope = isRead(request) ? "read" : "write" } = request.routeOptions.config;
    if (scope !== "any") requireScope(caller, scope);
    if ((request.query as { view?: unknown }).view === "full") requireScope(caller, "routing", "?view=full");
  }

  /** Once the body is in. That can take minutes, in which the key may have been revoked. */
  async confirm(request: FastifyRequest): Promise<void> {
    const { token } = request.offer;
    if (isRead(request)) return;
    if (kindOfToken(token) !== "code" && !(await this.credentials.identify(token))) throw ended();
    await this.quotas.countBody(request);
  }

  /** For a request that stays open. It counts as a stream, and the signal is aborted when its key or session ends. */
  hold(request: FastifyRequest, reply: FastifyReply): AbortSignal {
    this.quotas.countStream(request, reply);
    const revoked = new AbortController();
    onceOver(
      reply,
      this.credentials.watch(request.offer.token, () => revoked.abort(ended())),
    );
    return revoked.signal;
  }

  /** A valid key passes whatever its address has done, since many callers may share one. */
  private async identify({ ip, routeOptions }: FastifyRequest, { token }: Offer): Promise<Caller> {
    const { credentials, failures, settings } = this;
    const isCode = routeOptions.config.takesSignInCode && kindOfToken(token) === "code";
    const caller = await (isCode ? credentials.redeem(token) : credentials.identify(token, failures.isSpent(ip)));
    if (caller) return caller;
    const seconds = await failures.take(ip, settings.failedSignIns);
    if (!seconds) throw unauthorized("The token is wrong, revoked or expired");
    throw new HttpError(429, "too_many_failures", "This address has sent too many wrong tokens.", seconds);
  }
}
