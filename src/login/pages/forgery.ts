import { timingSafeEqual } from 'node:crypto';
import type { PageVisit } from '../../platforms/page-visit.js';
import { sign } from '../../store/keys.js';

/** Ties a form to one browser, by a `key` that no other knows, and to what its page showed. */
export const createFormToken = (key: string, ...shown: (string | undefined)[]): string =>
  sign(key, shown.length > 0 ? JSON.stringify(shown) : '');

export function hasFormToken({ form }: PageVisit, expected: string, name = 'token'): boolean {
  const sent = Buffer.from(form.get(name) ?? '');
  return sent.length === expected.length && timingSafeEqual(sent, Buffer.from(expected));
}

/** A sibling subdomain is the same site, so the browser would send our cookie with its form. */
export function isFromElsewhere({ request }: PageVisit, issuer: string): boolean {
  const { origin: sender = 'null', 'sec-fetch-site': site } = request.headers;
  return site ? site !== 'same-origin' : sender !== 'null' && sender !== new URL(issuer).origin;
}
