import type { McpLoginForm, McpLoginPage } from '../../interfaces/login.interface.js';
import { STYLE } from './style.js';

type Page<Kind> = Extract<McpLoginPage, { kind: Kind }>;

/** Markup, as opposed to text. */
class Html {
  constructor(readonly source: string) {}
}

type Part = Html | string | false | undefined | Part[];

function sourceOf(part: Part): string {
  if (Array.isArray(part)) return part.map(sourceOf).join('');
  if (part instanceof Html) return part.source;
  return (part || '').replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Escapes every value that is not markup already. */
const markup = (template: TemplateStringsArray, ...parts: Part[]): Html =>
  new Html(String.raw(template, ...parts.map(sourceOf)));

const form = ({ action, fields }: McpLoginForm, content: Html): Html => markup`
<form method="post" action="${action}">
  ${Object.entries(fields).map(
    ([name, value]) => markup`<input type="hidden" name="${name}" value="${value}">`,
  )}
  ${content}
</form>`;

const signIn = ({ client, error, username, ...page }: Page<'sign-in'>): Html => markup`
<h1>Sign in</h1>
<p>to connect <strong><bdi>${client.name}</bdi></strong> to your account.</p>
${error && markup`<p class="alert" role="alert">${error}</p>`}
${form(
  page.form,
  markup`<label for="username">Username or email</label>
  <input id="username" name="username" value="${username}" autocomplete="username" autocapitalize="none" spellcheck="false" required ${!username && 'autofocus'}>
  <label for="password">Password</label>
  <input id="password" name="password" type="password" autocomplete="current-password" required ${username && 'autofocus'}>
  <div class="buttons"><button type="submit" class="main">Sign in</button></div>`,
)}`;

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
  markup`<div class="buttons">
    <button type="submit" name="decision" value="allow" class="main">Allow</button>
    <button type="submit" name="decision" value="deny">Deny</button>
  </div>`,
)}`;

function contentOf(page: McpLoginPage): [title: string, content: Html] {
  if (page.kind === 'sign-in') return ['Sign in', signIn(page)];
  if (page.kind === 'consent') return ['Allow access', consent(page)];
  return ['Cannot connect', markup`<h1>Cannot connect</h1><p role="alert">${page.message}</p>`];
}

export function renderPage(page: McpLoginPage): string {
  const [title, content] = contentOf(page);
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
