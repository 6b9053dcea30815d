import { randomBytes } from 'node:crypto';
import { BadRequestException } from '@nestjs/common';
import type { Interaction, Provider } from 'oidc-provider';
import { logError } from '../../common/log-error.js';
import type { Reply } from '../../common/reply.js';
import { dispatchOf } from '../../dispatch/dispatch.js';
import type { McpLoginClient, McpLoginForm, McpUser } from '../../interfaces/login.interface.js';
import type { PageVisit } from '../../platforms/page-visit.js';
import { StoreUnavailableError } from '../../store/store-unavailable.error.js';
import { checkUser, unlessRefused } from '../app-answers.js';
import { LIMITS } from '../limits.js';
import type { LoginParts } from '../login-parts.interface.js';
import type { McpLogin } from '../login.js';
import { PAGES } from '../paths.js';
import { checkPassword } from './check-password.js';
import { formTokenOf, hasFormToken, isFromElsewhere } from './forgery.js';
import { MESSAGES } from './page-writer.js';

/** A visit by the browser that began an authorization. */
interface Step {
  readonly visit: PageVisit;
  readonly isPost: boolean;
  readonly interaction: Interaction;
  readonly client: McpLoginClient;
  readonly login: McpLogin;
  /** The secret under which `verify` or `signIn` has stored the user. */
  readonly ticket: string | null;
}

/** What happens between a client's authorization request and its code: sign-in, then consent. */
export class SignInPages {
  private readonly url: URL;

  constructor(
    private readonly parts: LoginParts,
    private readonly provider: Provider,
  ) {
    this.url = new URL(`${parts.settings.issuer}${PAGES}/`);
  }

  /** It never rejects. */
  async answer(visit: PageVisit): Promise<Reply> {
    const { pages } = this.parts;
    try {
      const step = await this.stepOf(visit);
      if (!step) return await pages.error(400, MESSAGES.expired);
      if (step.isPost && isFromElsewhere(visit, this.url.origin)) return await this.forged();
      // A second click, after the first has decided.
      if (step.interaction.result) return pages.redirect(step.interaction.returnTo);
      const user = await this.userOf(step);
      return await (user ? this.consent(step, user) : this.signIn(step));
    } catch (error) {
      logError('The login failed', error);
      return error instanceof StoreUnavailableError
        ? pages.error(503, MESSAGES.unavailable)
        : pages.error(500, MESSAGES.failed);
    }
  }

  /** Gives the URL at which the user goes on to consent, in the browser that began. */
  async continueAs(returnTo: unknown, user: McpUser): Promise<string> {
    const isOurs = typeof returnTo === 'string' && returnTo.startsWith(this.url.href);
    const id = isOurs ? returnTo.slice(this.url.href.length) : '';
    if (!id || !(await this.provider.Interaction.find(id))) {
      throw new BadRequestException('`returnTo` is not a sign-in that is under way here.');
    }
    // Whoever began knows `returnTo`, and may have passed it to someone else to sign in with.
    const ticket = randomBytes(32).toString('base64url');
    await this.parts.records.set('tickets', `${id}:${ticket}`, user, LIMITS.signInMs);
    return `${this.url.href}${id}?ticket=${ticket}`;
  }

  private async stepOf(visit: PageVisit): Promise<Step | undefined> {
    const { request, raw, rawResponse, form } = visit;
    if (dispatchOf(raw)) return undefined;
    const { pathname, searchParams } = new URL(request.url, this.url);
    try {
      const interaction = await this.provider.interactionDetails(raw, rawResponse);
      if (!pathname.endsWith(`/${interaction.uid}`)) return undefined;
      return {
        visit,
        isPost: request.method === 'POST',
        interaction,
        client: interaction.prompt.details.client as McpLoginClient,
        login: await this.parts.loginFor(request),
        ticket: form.get('ticket') ?? searchParams.get('ticket'),
      };
    } catch (error) {
      if ((error as Error).name === 'SessionNotFound') return undefined;
      throw error;
    }
  }

  private async userOf({ visit, interaction, login, ticket }: Step): Promise<McpUser | undefined> {
    if (ticket) return this.parts.records.get('tickets', `${interaction.uid}:${ticket}`);
    const user = await unlessRefused(() => login.identify?.(visit.request));
    return user ? checkUser(user, `${login.constructor.name}.identify()`) : undefined;
  }

  private async signIn(step: Step): Promise<Reply> {
    const { visit, interaction, client, login } = step;
    const { pages, settings, rates } = this.parts;
    const returnTo = this.url.href + interaction.uid;
    if (settings.signInUrl) {
      return pages.redirect(new URL(settings.signInUrl(returnTo), this.url.origin).href);
    }
    const form = this.formOf(step);
    const show = (status: number, username: string, error?: string): Promise<Reply> =>
      pages.page(status, { kind: 'sign-in', client, form, username, error });
    if (!step.isPost) return show(200, '');
    if (!hasFormToken(visit, form.fields.token!)) return this.forged();

    const username = visit.form.get('username')?.trim() ?? '';
    const password = visit.form.get('password') ?? '';
    const outcome = await checkPassword(login, { username, password }, visit.request, rates);
    if (typeof outcome === 'object')
      return pages.redirect(await this.continueAs(returnTo, outcome));
    return show(outcome === 'tooMany' ? 429 : 400, username, MESSAGES[outcome]);
  }

  private async consent(step: Step, user: McpUser): Promise<Reply> {
    const { visit, interaction, client } = step;
    const { pages, settings, connections } = this.parts;
    const { client_id: clientId, scope, resource } = interaction.params;
    const scopes = Object.keys(settings.scopes).filter((name) =>
      String(scope).split(' ').includes(name),
    );
    const form = this.formOf(step, user);
    if (!step.isPost) {
      const described = scopes.map((name) => ({ name, description: settings.scopes[name]! }));
      const userName = user.name ?? user.subject;
      return pages.page(200, { kind: 'consent', client, form, userName, scopes: described });
    }
    if (!hasFormToken(visit, form.fields.token!)) return this.forged();

    if (visit.form.get('decision') === 'allow') {
      const resources = [resource].flat() as string[];
      const consent = { user, clientId: String(clientId), clientName: client.name, resources };
      const grantId = await connections.open({ ...consent, scopes });
      interaction.result = { login: { accountId: user.subject }, consent: { grantId } };
    } else {
      interaction.result = {
        error: 'access_denied',
        error_description: 'the user did not allow it',
      };
    }
    await interaction.persist();
    return pages.redirect(interaction.returnTo);
  }

  private formOf({ interaction, ticket }: Step, user?: McpUser): McpLoginForm {
    return {
      action: this.url.pathname + interaction.uid,
      fields: { token: formTokenOf(interaction, user?.subject), ...(user && ticket && { ticket }) },
    };
  }

  private forged(): Promise<Reply> {
    return this.parts.pages.error(403, MESSAGES.forged);
  }
}
