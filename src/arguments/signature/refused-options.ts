import { HEADER_NAME, getHeaderRole, explainReservedHeader } from '../../common/header-names.js';
import type { SignatureSource } from '../signature.interface.js';

const ROUTE_ONLY = [
  'params',
  'query',
  'body',
  'headers',
  'queryStyle',
  'consumes',
  'accept',
  'files',
] as const;

/** The options that this kind of tool cannot have, and the headers that no argument may set. */
export function refusedOptions({ options, route }: SignatureSource): string[] {
  const problems: string[] = [];
  if (route && options.input) {
    problems.push(
      "`input` is for tools that have no route, and a route's own pipes validate its arguments. " +
        'To describe them, use `params`, `query` or `body`.',
    );
  }
  for (const key of route ? [] : ROUTE_ONLY) {
    if (options[key] === undefined) continue;
    problems.push(
      `\`${key}\` is for routes, and it has none. Remove it; use \`input\` for arguments.`,
    );
  }
  return [...problems, ...checkHeaders(options.headers)];
}

export const whyNoArgument = (header: string): string | undefined =>
  getHeaderRole(header) === 'credential' ? 'carries credentials' : explainReservedHeader(header);

function checkHeaders(names: readonly string[] = []): string[] {
  const lowered = names.map((name) => name.toLowerCase());
  return lowered.flatMap((name, index) => {
    let reason = whyNoArgument(name);
    if (reason) reason += ', so no argument may set it';
    else if (!HEADER_NAME.test(name)) reason = 'is no legal header name';
    else if (lowered.indexOf(name) < index) reason = 'is already in the list';
    return reason
      ? `\`headers\` names ${JSON.stringify(names[index])}, which ${reason}. Remove it.`
      : [];
  });
}
