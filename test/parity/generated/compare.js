// Holds a tool's result to the HTTP response, by the table in docs/results.md.
import { isDeepStrictEqual } from 'node:util';

const headerOf = (head, name) => new RegExp(`^${name}: (.*)`, 'im').exec(head)?.[1];

/** The result of the call, from a JSON body or the last event of a stream. */
export function resultOf({ text }) {
  const message = JSON.parse(text[0] === '{' ? text : text.match(/(?<=^data: ).*/gm).at(-1));
  return message.result ?? { isError: true, content: [{ text: JSON.stringify(message) }] };
}

/** What is wrong with a result that the manual says is a refusal, if anything. */
export function faultOfRefusal({ isError, content }, { refusal }) {
  const isRefused = isError && JSON.parse(content[0].text).error?.code === 'invalid_arguments';
  return isRefused ? undefined : `The tool did not refuse ${refusal}.`;
}

/** How the result differs from the response, if it does. */
export function differenceOf(result, { status, head, text }, { notice, mayNotice }) {
  // A handler's own 303 says that the work is done.
  const isSeeOther = status === 303;
  if (!!result.isError !== (status >= 300 && !isSeeOther)) {
    return 'One succeeded and the other failed.';
  }
  const [first, second] = result.content;
  if (isSeeOther) {
    if (!first.text.startsWith('Done: 303 ')) return 'The statuses differ.';
    const url = result.structuredContent.headers.location;
    return url === headerOf(head, 'location') ? undefined : 'The URLs differ.';
  }
  if (status >= 300) {
    const { error, redirect } = JSON.parse(first.text);
    if ((error ?? redirect).status !== status) return 'The statuses differ.';
    if (redirect)
      return redirect.url === headerOf(head, 'location') ? undefined : 'The URLs differ.';
    // An unexpected error's body is withheld.
    if (status === 500) return undefined;
    return isDeepStrictEqual(error.details, JSON.parse(text)) ? undefined : 'The errors differ.';
  }

  if (text === '' ? !first.text.startsWith(`Done: ${status} `) : first.text !== text) {
    return 'The bodies differ.';
  }
  if (/json/.test(headerOf(head, 'content-type'))) {
    const isSame = isDeepStrictEqual(result.structuredContent?.result, JSON.parse(text));
    if (!isSame) return 'The structured result differs.';
  }
  if (notice && !second) return 'The agent was not told of what the route did not see.';
  if (second && !notice && !mayNotice) return 'There is a notice, though nothing was lost.';
  return undefined;
}
