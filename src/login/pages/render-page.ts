import { clip } from '../../common/text.js';
import type {
  McpLoginForm,
  McpLoginPage,
  McpPendingApproval,
} from '../../interfaces/login.interface.js';
import { STYLE } from './style.js';

type Page<Kind> = Extract<McpLoginPage, { kind: Kind }>;

/** Markup, as opposed to text. */
class Html {
  constructor(readonly source: string) {}
}

type Part = Html | string | false | undefined | Part[];

function toHtml(part: Part): string {
  if (Array.isArray(part)) return part.map(toHtml).join('');
  if (part instanceof Html) return part.source;
  return (part || '').replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Escapes every value that is not markup already. */
const markup = (template: TemplateStringsArray, ...parts: Part[]): Html =>
  new Html(String.raw(template, ...parts.map(toHtml)));

const form = ({ action, fields }: McpLoginForm, content: Html): Html => markup`
<form method="post" action="${action}">
  ${Object.entries(fields).map(
    ([name, value]) => markup`<input type="hidden" name="${name}" value="${value}">`,
  )}
  ${content}
</form>`;

/** Characters that do not show, or that reorder text. Joiners and direction marks are ordinary text. */
const INVISIBLE = /[^\P{Cc}\n\t]|[^\P{Cf}\u200c-\u200f]/gu;

const spellOut = (character: string): string =>
  character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Shows an agent's own text, so that the user sees all of what they approve. */
const quote = (text: string): Html =>
  markup`<p class="question" dir="auto">${text.replace(INVISIBLE, spellOut)}</p>`;

const time = (date: Date): Html =>
  markup`<time datetime="${date.toISOString()}">${date.toISOString().slice(0, 16).replace('T', ' ')} UTC</time>`;

const account = ({ userName, switchUrl }: Pick<Page<'agents'>, 'userName' | 'switchUrl'>): Html =>
  markup`<p class="note after">Signed in as <bdi>${userName}</bdi>. <a href="${switchUrl}">Use another account</a></p>`;

const AUTOCOMPLETE: Record<string, string> = {
  username: 'username',
  email: 'username',
  password: 'current-password',
};

function input(field: Page<'sign-in'>['fields'][number], hasFocus: boolean): Html {
  const { name, label, type = 'text', optional, value } = field;
  // As a number, a code would lose its leading zeros.
  const kind =
    type === 'number' ? markup`inputmode="numeric"` : type !== 'text' && markup`type="${type}"`;
  const autocomplete = Object.hasOwn(AUTOCOMPLETE, name) ? AUTOCOMPLETE[name] : 'off';
  return markup`<label for="${name}">${label}${optional && ' (optional)'}</label>
<input id="${name}" name="${name}" ${kind} value="${value}" autocomplete="${autocomplete}" autocapitalize="none" spellcheck="false" ${!optional && 'required'} ${hasFocus && 'autofocus'}>
`;
}

const PURPOSES = {
  agents: 'to see your connected agents.',
  approval: "to answer your agent's request.",
};

const signIn = ({ purpose, client, error, fields, ...page }: Page<'sign-in'>): Html => markup`
<h1>Sign in</h1>
<p>${purpose === 'connect' ? markup`to connect <strong><bdi>${client.name}</bdi></strong> to your account.` : PURPOSES[purpose]}</p>
${error && markup`<p class="alert" role="alert">${error}</p>`}
${form(
  page.form,
  markup`${fields.map((field) => input(field, field === fields.find(({ value }) => !value)))}
<div class="buttons">
<button type="submit" class="main">Sign in</button>
${purpose === 'connect' && markup`<button type="submit" name="decision" value="deny" formnovalidate>Cancel</button>`}
</div>`,
)}`;

const changesBox = (
  isTicked: boolean,
): Html => markup`<input type="hidden" name="changesAsked" value="yes">
<label class="box"><input type="checkbox" name="changes" value="yes" ${isTicked && 'checked'}> Make changes in your account</label>
<p class="note">Without this, it can only read.</p>`;

const consent = ({ client, userName, scopes, ...page }: Page<'consent'>): Html => markup`
<h1>Allow <bdi>${client.name}</bdi> to use your account?</h1>
${
  scopes.length === 0
    ? markup`<p>It will be able to act as you in ${page.serverName}.</p>`
    : markup`<p>It will act as you, and be able to:</p>
<ul>${scopes.map(({ description }) => markup`<li>${description}</li>`)}</ul>`
}
<dl>
  <dt>Signed in as</dt><dd><bdi>${userName}</bdi></dd>
  ${client.host && markup`<dt>Published by</dt><dd>${client.host}</dd>`}
  <dt>Returns to</dt><dd>${client.returnsTo}</dd>
</dl>
<p class="note">${
  client.isLocal
    ? 'That is a program on this device, and any program can take this name. Allow it only if you have just asked it to connect.'
    : 'An application chooses its own name. Allow it only if you have just asked it to connect, and you trust the site that it returns to.'
}</p>
${form(
  page.form,
  markup`${page.changes !== undefined && changesBox(page.changes)}
<div class="buttons">
<button type="submit" name="decision" value="allow" class="main">Allow</button>
    <button type="submit" name="decision" value="deny">Deny</button>
</div>`,
)}
<p class="note after">You can disconnect the application at any time, under <a href="${page.agentsUrl}">connected agents</a>. Not you? <a href="${page.switchUrl}">Use another account</a></p>`;

const approval = (page: Page<'approval'>): Html => markup`
<h1><bdi>${page.agentName}</bdi> asks for your approval</h1>
${quote(page.question)}
<p class="note">If you approve, it can do exactly this, once.</p>
${form(
  page.form,
  markup`<div class="buttons">
<button type="submit" name="decision" value="approve" class="main">Approve</button>
<button type="submit" name="decision" value="decline">Decline</button>
</div>`,
)}
${account(page)}`;

const agentCard = (agent: Page<'agents'>['agents'][number]): Html => markup`
<section>
<h2><bdi>${agent.name}</bdi></h2>
<ul>${[...agent.scopeDescriptions, agent.mayWrite ? 'Can make changes in your account' : 'Can only read: changes are not allowed'].map((line) => markup`<li>${line}</li>`)}</ul>
<p class="note">Connected ${time(agent.createdAt)}<br>${agent.lastUsedAt ? markup`Last used ${time(agent.lastUsedAt)}` : 'Not used yet'}</p>
${form(agent.form, markup`<button type="submit" aria-label="Disconnect ${agent.name}">Disconnect</button>`)}
</section>`;

// A link, so that nothing is approved without its own page having been opened.
const waitingCard = ({ agentName, question, url }: McpPendingApproval): Html => markup`
<section>
<h2><bdi>${agentName}</bdi> waits for your approval</h2>
${quote(clip(question, 300))}
<p><a href="${url}">Review this request</a></p>
</section>`;

const agents = (page: Page<'agents'>): Html => markup`
<h1>Connected agents</h1>
<p>${page.agents.length > 0 ? 'These applications can act as you.' : 'No agent is connected to your account.'}</p>
${page.approvals.map(waitingCard)}
${page.agents.map(agentCard)}
${account(page)}`;

function renderContent(page: McpLoginPage): [title: string, content: Html] {
  if (page.kind === 'sign-in') return ['Sign in', signIn(page)];
  if (page.kind === 'consent') return ['Allow access', consent(page)];
  if (page.kind === 'agents') return ['Connected agents', agents(page)];
  if (page.kind === 'approval') return ['Approve', approval(page)];
  const { kind, title, message, link } = page;
  const nextStep = link && markup`<p><a href="${link.url}">${link.label}</a></p>`;
  return [
    title,
    markup`<h1>${title}</h1><p role="${kind === 'error' ? 'alert' : 'status'}">${message}</p>${nextStep}`,
  ];
}

export function renderPage(page: McpLoginPage): string {
  const [title, content] = renderContent(page);
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>${title} – ${page.serverName}</title>
<style>${new Html(STYLE)}</style>
</head>
<body>
<main>
<p class="brand">${page.serverName}</p>
${content}
</main>
</body>
</html>
`.source;
}
