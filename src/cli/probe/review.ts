import { mayAct } from '../../catalog/acting-gets.js';
import type { Tool } from '../../catalog/catalog.interface.js';
import { getClassName } from '../../common/classes.js';
import { splitName } from '../../common/text.js';
import type { Settings } from '../../options/settings.js';
import { PathTemplate } from '../../routing/path-template.js';
import type { Review } from '../report.interface.js';

const LARGEST_SHOWN = 3;

const READING_VERB =
  /^(?:search|find|list|query|get|fetch|read|filter|lookup|look|count|preview|check|validate|calculate|estimate|suggest|autocomplete)$/;
const WRITING_VERB = /^(?:create|add|save|update|set|send|delete|remove|replace|mark|in|out)$/;
const CREDENTIALS =
  /\b(?:(?:log|sign) ?(?:in|on|up)|authenticate|authori[sz]e|oauth2?|oidc|sso|saml|(?:api|access|secret|ssh) ?keys?|(?:access|refresh)?tokens?|jwt|passwords?|secrets?|credentials?|otp|totp|mfa|2 ?fa|magic ?link|impersonat\w+)\b/;
const REGISTRATION = /^(?:api )?(?:v\d+ )?(?:users? |accounts? )?register$/;
const AUTHENTICATION = /\b(?:auth|authentication|sessions?)\b/;

/** The words of a route's path, without its parameters. */
const readPathWords = ({ target }: Tool): string[][] =>
  new PathTemplate(target.route.ownPath)
    .describe(() => '')
    .split('/')
    .filter(Boolean)
    .map(splitName);

/** A description that is only the default verb and path does not say what a tool is for. */
export const isUndescribed = ({ info }: Tool): boolean =>
  /^(?:[A-Z]+ \/\S*)?$/.test(info.description?.trim() ?? '');

export function isReadLikePost(tool: Tool): boolean {
  if (tool.info.method !== 'POST' || tool.options.readOnlyHint !== undefined) return false;
  const own = splitName(tool.target.route.methodName);
  const last = readPathWords(tool).at(-1) ?? [];
  const looksLikeRead = [own[0], last[0]].some((word) => READING_VERB.test(word ?? ''));
  return looksLikeRead && ![...own, ...last].some((word) => WRITING_VERB.test(word));
}

export function handlesCredentials(tool: Tool): boolean {
  if (tool.info.kind !== 'route') return false;
  const { type, methodName } = tool.target.route;
  const path = readPathWords(tool).flat().join(' ');
  const words = `${path} / ${splitName(methodName).join(' ')}`;
  if (CREDENTIALS.test(words)) return true;
  // `GET /auth/me` hands out nothing; `POST /auth/refresh` and `GET /auth/google/callback` do.
  const isAction = tool.info.method === 'POST' || /\b(?:callback|refresh)\b/.test(words);
  const area = `${words} / ${splitName(getClassName(type)).join(' ')}`;
  return isAction && (AUTHENTICATION.test(area) || REGISTRATION.test(path));
}

const isActingGet = ({ options, target }: Tool): boolean =>
  options.readOnlyHint === undefined && mayAct(target);

/**
 * Finds backups, exports and invitations, whose secrets are in a file or link and so not redacted.
 */
export function looksSensitive(tool: Tool): boolean {
  if (tool.info.kind !== 'route') return false;
  const words = [...readPathWords(tool).flat(), ...splitName(tool.target.route.methodName)].join(
    ' ',
  );
  const exportsSettings =
    /\b(?:exports?|download)\b/.test(words) && /\b(?:settings?|config\w*|env\w*)\b/.test(words);
  return exportsSettings || /\b(?:back ?ups?|dumps?|invites?|invitations?)\b/.test(words);
}

/** Lists the tools that a person should review, and the size of the tool list. */
export function reviewTools(tools: readonly Tool[], settings: Settings): Review {
  const namesWhere = (test: (tool: Tool) => boolean): string[] =>
    tools.filter(test).map(({ info }) => info.name);
  const sizes = tools.map(({ info: { name }, listing }) => ({
    name,
    characters: JSON.stringify(listing).length,
  }));
  return {
    undescribed: namesWhere(isUndescribed),
    readLikePosts: namesWhere(isReadLikePost),
    credentials: namesWhere(handlesCredentials),
    actingGets: namesWhere(isActingGet),
    sensitive: namesWhere(looksSensitive),
    listCharacters: JSON.stringify(tools.map(({ listing }) => listing)).length,
    largest: sizes.sort((a, b) => b.characters - a.characters).slice(0, LARGEST_SHOWN),
    isSearched: Boolean(settings.search),
  };
}
