import { timingSafeEqual } from 'node:crypto';
import type { PageVisit } from '../../platforms/page-visit.js';
import { sign } from '../../store/keys.js';

/**
 * A form's token against cross-site request forgery. `key` is a secret of one browser. `shown` is
 * what the page was about, such as the user, so the form is refused if that has changed since.
 */
export const createFormToken = (key: string, ...shown: (string | undefined)[]): string =>
  sign(key, shown.length > 0 ? JSON.stringify(shown) : '');

export function hasFormToken({ form }: PageVisit, expected: string, name = 'token'): boolean {
  const sent = Buffer.from(form.get(name) ?? '');
  return sent.length === expected.length && timingSafeEqual(sent, Buffer.from(expected));
}

/** Whether another origin sent the form. `SameSite` cookies do not keep out a sibling subdomain. */
export function isFromElsewhere({ request }: PageVisit, issuer: string): boolean {
  const { origin: sender = 'null', 'sec-fetch-site': site } = request.headers;
  return site ? site !== 'same-origin' : sender !== 'null' && sender !== new URL(issuer).origin;
}
