import { randomBytes } from 'node:crypto';
import type { Reply } from '../../common/reply.js';
import type { McpPendingApproval } from '../../interfaces/login.interface.js';
import type { PageVisit } from '../../platforms/page-visit.js';
import { hashText } from '../../store/keys.js';
import type { StoredApproval } from '../link-approvals.js';
import type { LoginParts } from '../login-parts.interface.js';
import { AGENTS_PAGE, APPROVAL_PAGES } from '../paths.js';
import { isSameResource } from '../oauth/tidy-token-request.js';
import { waitOutDoubleClick } from './double-click.js';
import { createFormToken, hasFormToken, isFromElsewhere } from './forgery.js';
import { MESSAGES, readLastSegment } from './page-writer.js';
import { readQuery, UserSignIn, type SignedIn, type SignInContext } from './user-sign-in.js';

/** Holds a random key that signs this browser's forms. Its hash is the browser's id in `returnTo`. */
const BROWSER_COOKIE = 'mcp_browser';
/** The ticket of the user who has signed in, so that a reload or a second tab does not ask again. */
const TICKET_COOKIE = 'mcp_ticket';
const RANDOM = '[\\w-]{43}';
const RETURN_PATH = new RegExp(
  `^(?:${AGENTS_PAGE}|${APPROVAL_PAGES}/[\\w-]+)\\?browser=(${RANDOM})$`,
);

/** Reads the browser's id from a `returnTo` of these pages. `path` is what follows the issuer. */
export const readBrowserId = (path: string): string | undefined => RETURN_PATH.exec(path)?.[1];

const readCookie = ({ request }: PageVisit, name: string): string | undefined =>
  new RegExp(`(?:^|; *)${name}=(${RANDOM})(?:;|$)`).exec(String(request.headers.cookie))?.[1];

/** A visit by a user who has signed in. */
interface Session {
  readonly user: SignedIn;
  readonly formKey: string;
  /** What every page shows of the user. */
  readonly account: { readonly userName: string; readonly switchUrl: string };
}

/** The pages that a user opens by themselves: their connected agents, and a call to approve. */
export class AccountPages {
  private readonly signIn: UserSignIn;
  private readonly issuer: URL;
  private readonly agentsLink: { url: string; label: string };

  constructor(private readonly parts: LoginParts) {
    this.signIn = new UserSignIn(parts);
    this.issuer = new URL(parts.settings.issuer);
    this.agentsLink = {
      url: parts.settings.issuer + AGENTS_PAGE,
      label: 'See your connected agents',
    };
  }

  answerAgents(visit: PageVisit): Promise<Reply> {
    return this.withUser(visit, 'agents', AGENTS_PAGE, async (session) => {
      const { pages, connections } = this.parts;
      if (visit.request.method !== 'POST') return this.showAgents(session);
      const agentId = visit.form.get('agent') ?? '';
      if (!hasFormToken(visit, this.tokenFor(session, agentId))) return this.refuseForm();
      await connections.endAgents(session.user.subject, agentId);
      return pages.redirect(this.agentsLink.url);
    });
  }

  answerApproval(visit: PageVisit): Promise<Reply> {
    const id = readLastSegment(visit);
    const path = `${APPROVAL_PAGES}/${id}`;
    return this.withUser(visit, 'approval', path, async (session) => {
      const { pages, approvals, connections, settings } = this.parts;
      const { subject } = session.user;
      const verdict = await approvals.readAnswer(subject, id);
      if (verdict === 'approved') return pages.done('Approved', MESSAGES.approved, this.agentsLink);
      if (verdict === 'declined') return pages.done('Declined', MESSAGES.declined, this.agentsLink);

      const approval = await approvals.find(subject, id);
      if (!approval || !(await connections.find(approval.connectionId))) {
        const link = { url: session.account.switchUrl, label: 'Use another account' };
        return pages.error(404, MESSAGES.noApproval, { title: 'Nothing to approve', link });
      }
      const pending = this.describeApproval(session, approval);
      if (visit.request.method !== 'POST')
        return pages.page(200, { kind: 'approval', ...session.account, ...pending });
      if (!hasFormToken(visit, pending.form.fields.token!)) return this.refuseForm();
      await approvals.answer(
        approval,
        subject,
        visit.form.get('decision') === 'approve' ? 'approved' : 'declined',
      );
      return pages.redirect(settings.issuer + path);
    });
  }

  /** Signs the user in if need be, and then has `show` answer. */
  private async withUser(
    visit: PageVisit,
    purpose: SignInContext['purpose'],
    path: string,
    show: (session: Session) => Promise<Reply>,
  ): Promise<Reply> {
    const { pages, settings } = this.parts;
    const isPost = visit.request.method === 'POST';
    const knownKey = readCookie(visit, BROWSER_COOKIE);
    if (isPost && (!knownKey || isFromElsewhere(visit, settings.issuer))) return this.refuseForm();

    const url = settings.issuer + path;
    if (this.isAtOtherLoopbackName(visit)) return pages.redirect(url);
    const formKey = knownKey ?? randomBytes(32).toString('base64url');
    const browserId = hashText(formKey);
    const newTicket = new RegExp(`^${RANDOM}$`).exec(readQuery(visit).get('ticket') ?? '')?.[0];
    const context: SignInContext = {
      visit,
      purpose,
      client: {
        name: pages.serverName,
        host: undefined,
        returnsTo: this.issuer.host,
        isLocal: false,
      },
      returnTo: `${url}?browser=${browserId}`,
      browserId,
      formKey,
      ticket: newTicket ?? readCookie(visit, TICKET_COOKIE),
    };
    const user = await this.signIn.findUser(context);
    // The ticket moves into a cookie, and so out of the address bar.
    if (user && newTicket) return this.withCookie(pages.redirect(url), TICKET_COOKIE, newTicket);

    let reply: Reply;
    if (user) {
      const account = { userName: user.name ?? user.subject, switchUrl: `${url}?account=other` };
      if (!isPost) await waitOutDoubleClick(visit);
      reply = await show({ user, formKey, account });
    } else if (isPost && !this.signIn.isSignInForm(context)) reply = pages.redirect(url);
    else reply = await this.signIn.ask(context);
    return knownKey ? reply : this.withCookie(reply, BROWSER_COOKIE, formKey);
  }

  /** True at `localhost` if the issuer is at `127.0.0.1`. A cookie set there would not reach the issuer. */
  private isAtOtherLoopbackName({ request }: PageVisit): boolean {
    const { protocol, origin } = this.issuer;
    const visited = URL.parse(`${protocol}//${String(request.headers.host)}`)?.origin ?? origin;
    return visited !== origin && isSameResource(visited, origin);
  }

  private async showAgents(session: Session): Promise<Reply> {
    const { pages, settings, approvals, connections, writePermission } = this.parts;
    const { subject } = session.user;
    const listed = await connections.listAgents(subject);
    const agents = listed.map(async ({ agent, connections: own }) => ({
      ...agent,
      scopeDescriptions: agent.scopes.map((name) => settings.scopes[name] ?? name),
      mayWrite: writePermission.isNeeded && own.some((one) => writePermission.allows(one)),
      lastUsedAt: await connections.readLastUse(own),
      form: {
        action: this.issuer.pathname + AGENTS_PAGE,
        fields: { agent: agent.id, token: this.tokenFor(session, agent.id) },
      },
    }));
    const connected = new Set(listed.flatMap((one) => one.connections.map(({ id }) => id)));
    const waiting = (await approvals.listUnanswered(subject)).filter(({ connectionId }) =>
      connected.has(connectionId),
    );
    return pages.page(200, {
      kind: 'agents',
      ...session.account,
      agents: await Promise.all(agents),
      approvals: waiting.map((approval) => this.describeApproval(session, approval)),
    });
  }

  private describeApproval(session: Session, approval: StoredApproval): McpPendingApproval {
    const url = this.parts.approvals.urlFor(approval);
    const form = {
      action: new URL(url).pathname,
      fields: { token: this.tokenFor(session, approval.nonce) },
    };
    return { agentName: approval.agentName, question: approval.question, url, form };
  }

  private tokenFor({ formKey, user }: Session, target: string): string {
    return createFormToken(formKey, user.subject, target);
  }

  private refuseForm(): Promise<Reply> {
    return this.parts.pages.error(403, MESSAGES.staleForm, {
      title: 'Nothing was changed',
      link: this.agentsLink,
    });
  }

  private withCookie(reply: Reply, name: string, value: string): Reply {
    const secure = this.issuer.protocol === 'https:' ? '; Secure' : '';
    const cookie = `${name}=${value}; Path=${this.issuer.pathname}; HttpOnly; SameSite=Lax${secure}`;
    return { ...reply, headers: { ...reply.headers, 'set-cookie': cookie } };
  }
}
