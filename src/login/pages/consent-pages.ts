import { setTimeout as sleep } from 'node:timers/promises';
import type { Interaction } from 'oidc-provider';
import type Provider from 'oidc-provider';
import type { Reply } from '../../common/reply.js';
import type { McpLoginClient } from '../../interfaces/login.interface.js';
import type { PageVisit } from '../../platforms/page-visit.js';
import type { Consent } from '../connections.js';
import type { LoginParts } from '../login-parts.interface.js';
import { SIGN_IN_COOKIE } from '../oauth/adapt-requests.js';
import { AGENTS_PAGE, ROUTES, SIGN_IN_PAGES } from '../paths.js';
import { waitOutDoubleClick } from './double-click.js';
import { createFormToken, hasFormToken, isFromElsewhere } from './forgery.js';
import { MESSAGES, readLastSegment } from './page-writer.js';
import { readQuery, UserSignIn, type SignedIn, type SignInContext } from './user-sign-in.js';

/** How long a second click waits for the first to be stored. */
const SECOND_CLICK_MS = 200;
const DENIED = { error: 'access_denied', error_description: 'the user did not allow it' };

/** What happens between a client's authorization request and its code: sign-in, then consent. */
export class ConsentPages {
  private readonly signIn: UserSignIn;

  constructor(
    private readonly parts: LoginParts,
    private readonly provider: Provider,
  ) {
    this.signIn = new UserSignIn(parts);
  }

  async answer(visit: PageVisit): Promise<Reply> {
    const { pages, settings, decisions } = this.parts;
    const uid = readLastSegment(visit);
    const interaction = await this.findInteraction(visit, uid);
    const isPost = visit.request.method === 'POST';
    if (isPost && isFromElsewhere(visit, settings.issuer)) return pages.error(403, MESSAGES.forged);
    if (!interaction) return this.answerAfterEnd(visit, uid);
    // A second click, after the first has decided.
    if (interaction.result) return pages.redirect(interaction.returnTo);

    const context: SignInContext = {
      visit,
      purpose: 'connect',
      client: interaction.prompt.details.client as McpLoginClient,
      returnTo: `${settings.issuer}${SIGN_IN_PAGES}/${uid}`,
      browserId: uid,
      formKey: interaction.cid,
      ticket: visit.form.get('ticket') ?? readQuery(visit).get('ticket'),
    };
    const isCancel = this.signIn.isSignInForm(context) && visit.form.get('decision') === 'deny';
    if (isCancel) return this.decide(context, interaction, undefined);

    const user = await this.signIn.findUser(context);
    if (user) return this.askForConsent(context, interaction, user);
    const reply = await this.signIn.ask(context);
    if (reply.status === 429) await decisions.saveRestartUrl(uid, this.restartUrlFor(interaction));
    return reply;
  }

  /** oidc-provider's record of an authorization that is under way, if this browser began it. */
  private async findInteraction(
    { raw, rawResponse }: PageVisit,
    uid: string,
  ): Promise<Interaction | undefined> {
    try {
      const interaction = await this.provider.interactionDetails(raw, rawResponse);
      return interaction.uid === uid ? interaction : undefined;
    } catch (error) {
      if ((error as Error).name === 'SessionNotFound') return undefined;
      throw error;
    }
  }

  private async askForConsent(
    context: SignInContext,
    interaction: Interaction,
    signedIn: SignedIn,
  ): Promise<Reply> {
    const { visit, client, returnTo, formKey, ticket } = context;
    const { pages, settings, writePermission } = this.parts;
    const { mark: userMark, ...user } = signedIn;
    const asked = String(interaction.params.scope).split(' ');
    const scopes = Object.keys(settings.scopes).filter((name) => asked.includes(name));
    const changes = writePermission.isNeeded ? writePermission.isImpliedBy(asked) : undefined;
    const token = createFormToken(formKey, user.subject, userMark);

    if (visit.request.method !== 'POST') {
      await waitOutDoubleClick(visit);
      return pages.page(200, {
        kind: 'consent',
        client,
        form: { action: new URL(returnTo).pathname, fields: { token, ...(ticket && { ticket }) } },
        userName: user.name ?? user.subject,
        scopes: scopes.map((name) => ({ name, description: settings.scopes[name]! })),
        changes,
        switchUrl: `${returnTo}?account=other`,
        agentsUrl: settings.issuer + AGENTS_PAGE,
      });
    }
    if (!hasFormToken(visit, token)) return pages.error(403, MESSAGES.forged);
    if (visit.form.get('decision') !== 'allow') return this.decide(context, interaction, undefined);

    // A page from `login.render` may have no box, and then the box's starting state decides. With
    // no writing tool, the user was not asked about changes, so none are allowed later either.
    const mayWrite = visit.form.has('changes') || (!visit.form.has('changesAsked') && !!changes);
    const clientId = String(interaction.params.client_id);
    const resources = [interaction.params.resource].flat() as string[];
    const consent = {
      user,
      userMark,
      clientId,
      clientName: client.name,
      resources,
      scopes,
      mayWrite,
    };
    return this.decide(context, interaction, consent);
  }

  /** Ends the authorization. Without `consent`, the user has denied it. */
  private async decide(
    { returnTo }: SignInContext,
    interaction: Interaction,
    consent: Consent | undefined,
  ): Promise<Reply> {
    const { pages, connections, decisions } = this.parts;
    if (!(await decisions.claim(interaction.uid))) {
      await sleep(SECOND_CLICK_MS);
      return pages.redirect(`${returnTo}?again`);
    }
    interaction.result = consent
      ? {
          login: { accountId: consent.user.subject },
          consent: { grantId: await connections.open(consent) },
        }
      : DENIED;
    await decisions.save(interaction.uid, consent ? 'allow' : 'deny');
    await interaction.persist();
    return pages.redirect(interaction.returnTo);
  }

  /** For a second click, Back or a reload, and for an authorization that has expired. */
  private async answerAfterEnd(visit: PageVisit, uid: string): Promise<Reply> {
    const { pages, settings, decisions } = this.parts;
    const decision = await decisions.read(uid);
    const { cookies } = this.provider.createContext(visit.raw, visit.rawResponse);
    if (!decision || cookies.get(SIGN_IN_COOKIE, { signed: true }) !== uid) {
      const url = await decisions.readRestartUrl(uid);
      return pages.error(400, MESSAGES.expired, {
        link: url ? { url, label: 'Start again' } : undefined,
      });
    }
    const isSecondClick = visit.request.method === 'POST' || readQuery(visit).has('again');
    const callback = isSecondClick && (await decisions.findUnusedCallback(uid));
    if (callback) return pages.redirect(callback);
    const link = { url: settings.issuer + AGENTS_PAGE, label: 'See your connected agents' };
    return pages.done('Finished', decision === 'allow' ? MESSAGES.allowed : MESSAGES.denied, link);
  }

  private restartUrlFor({ params }: Interaction): string {
    const query = new URLSearchParams(params as Record<string, string>);
    return `${this.parts.settings.issuer}${ROUTES.authorization}?${query.toString()}`;
  }
}
