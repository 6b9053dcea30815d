import { randomBytes } from 'node:crypto';
import type { Reply } from '../../common/reply.js';
import type {
  McpLoginClient,
  McpLoginField,
  McpSignIn,
  McpUser,
} from '../../interfaces/login.interface.js';
import type { PageVisit } from '../../platforms/page-visit.js';
import { checkUser, unlessRefused } from '../app-answers.js';
import { LIMITS } from '../limits.js';
import type { LoginParts } from '../login-parts.interface.js';
import { checkPassword } from './check-password.js';
import { isFromClick, waitOutDoubleClick } from './double-click.js';
import { createFormToken, hasFormToken } from './forgery.js';
import { MESSAGES } from './page-writer.js';

/** How long a sign-in is remembered for the second half of a double click. */
const REPEAT_MS = 3000;

/** A user who has signed in, with their mark (see `Revocations`) at that time. */
export type SignedIn = McpUser & { readonly mark?: string | undefined };

/** One browser's visit to a page that needs a user. */
export interface SignInContext {
  readonly visit: PageVisit;
  readonly purpose: 'connect' | 'agents' | 'approval';
  readonly client: McpLoginClient;
  /** The page's own URL, to which the browser comes back. */
  readonly returnTo: string;
  /** Identifies the browser that opened the page. It is a part of `returnTo`, and no secret. */
  readonly browserId: string;
  /** Signs forms. Only that browser and the server can know it. */
  readonly formKey: string;
  /** The key under which `verify` or `McpLoginService.signIn()` has stored the user. */
  readonly ticket: string | null | undefined;
}

export const readQuery = ({ request }: PageVisit): URLSearchParams =>
  new URL(request.url, 'http://localhost').searchParams;

/** The three ways of signing in, for every page: our form, the app's cookie, and the app's own page. */
export class UserSignIn {
  /** The name of the form's hidden token, which must differ from the app's own fields. */
  private readonly tokenName: string;

  constructor(private readonly parts: LoginParts) {
    this.tokenName = parts.settings.fields.some(({ name }) => name === 'token')
      ? 'formToken'
      : 'token';
  }

  /**
   * Stores the user under a random ticket that only their own browser gets. `returnTo` alone would
   * not do: whoever began the sign-in knows it, and may have sent it to a victim.
   */
  async issueTicket(returnTo: string, browserId: string, user: McpUser): Promise<string> {
    const ticket = randomBytes(32).toString('base64url');
    const signedIn: SignedIn = {
      ...user,
      mark: await this.parts.connections.revocations.read(user.subject),
    };
    await this.parts.records.set('tickets', `${browserId}:${ticket}`, signedIn, LIMITS.signInMs);
    return `${returnTo}${returnTo.includes('?') ? '&' : '?'}ticket=${ticket}`;
  }

  /**
   * The user of the ticket, or else the one whom the app's `identify` knows. Gives nobody if the user
   * has asked for another account, or is sending the sign-in form.
   */
  async findUser(context: SignInContext): Promise<SignedIn | undefined> {
    const { visit, browserId, ticket } = context;
    const { records, connections, loginFor } = this.parts;
    if (readQuery(visit).get('account') === 'other' || this.isSignInForm(context)) return undefined;

    const user = ticket
      ? await records.get<SignedIn>('tickets', `${browserId}:${ticket}`)
      : undefined;
    if (user)
      return (await connections.revocations.isRevokedSince(user.mark, user.subject))
        ? undefined
        : user;
    // The consent page showed the ticket's user, so do not go on as the user of the app's cookie.
    if (ticket && context.purpose === 'connect') return undefined;

    const login = await loginFor(visit.request);
    const found = await unlessRefused(() => login.identify?.(visit.request));
    if (!found) return undefined;
    const identified = checkUser(found, `${login.constructor.name}.identify()`);
    return { ...identified, mark: await connections.revocations.read(identified.subject) };
  }

  isSignInForm({ visit, formKey }: SignInContext): boolean {
    return hasFormToken(visit, createFormToken(formKey), this.tokenName);
  }

  /** Sends the browser to the app's own page, or shows and checks our form. */
  async ask(context: SignInContext): Promise<Reply> {
    const { visit, returnTo, browserId, formKey } = context;
    const { pages, settings, records, loginFor } = this.parts;
    if (settings.signInUrl)
      return pages.redirect(new URL(settings.signInUrl(returnTo), new URL(returnTo).origin).href);
    if (visit.request.method !== 'POST') return this.showForm(context, 200);
    if (!this.isSignInForm(context)) return pages.error(403, MESSAGES.forged);

    const values = Object.fromEntries(
      settings.fields.map((field) => [field.name, readField(visit, field)]),
    );
    const outcome = await checkPassword(
      await loginFor(visit.request),
      values as McpSignIn,
      visit.request,
      this.parts,
    );
    if (outcome === 'tooMany') return this.showForm(context, 429, MESSAGES.tooMany);
    // A double click sends the form twice, and the app accepts a one-time code only once.
    const attempt = createFormToken(formKey, returnTo, JSON.stringify(values));
    if (outcome !== 'wrongPassword') {
      const url = await this.issueTicket(returnTo, browserId, outcome);
      if (isFromClick(visit)) await records.set('first clicks', attempt, url, REPEAT_MS);
      return pages.redirect(url);
    }
    await waitOutDoubleClick(visit);
    const firstClickUrl = await records.get<string>('first clicks', attempt);
    if (firstClickUrl) return pages.redirect(firstClickUrl);
    const hasDefaultFields = settings.fields.map(({ name }) => name).join() === 'username,password';
    return this.showForm(
      context,
      400,
      hasDefaultFields ? MESSAGES.wrongPassword : MESSAGES.wrongDetails,
    );
  }

  private showForm(context: SignInContext, status: number, error?: string): Promise<Reply> {
    const { visit, purpose, client, returnTo, formKey } = context;
    const fields = this.parts.settings.fields.map((field) => ({
      ...field,
      value: field.type === 'password' ? '' : readField(visit, field),
    }));
    const username = fields.find(({ name }) => name === 'username')?.value ?? '';
    const form = {
      action: new URL(returnTo).pathname,
      fields: { [this.tokenName]: createFormToken(formKey) },
    };
    return this.parts.pages.page(status, {
      kind: 'sign-in',
      purpose,
      client,
      form,
      fields,
      username,
      error,
    });
  }
}

function readField({ form }: PageVisit, { name, type }: McpLoginField): string {
  const value = form.get(name) ?? '';
  return type === 'password' ? value : value.trim();
}
