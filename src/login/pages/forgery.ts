import { timingSafeEqual } from 'node:crypto';
import type { Interaction } from 'oidc-provider';
import type { PageVisit } from '../../platforms/page-visit.js';
import { sign } from '../../store/keys.js';

/**
 * Ties a form to one authorization, and consent also to the user whom the page named. `cid` is
 * random, and never leaves the store.
 */
export const formTokenOf = ({ cid }: Interaction, subject = ''): string => sign(cid, subject);

export function hasFormToken({ form }: PageVisit, expected: string): boolean {
  const sent = Buffer.from(form.get('token') ?? '');
  return sent.length === expected.length && timingSafeEqual(sent, Buffer.from(expected));
}

/** A sibling subdomain is the same site, so the browser would send our cookie with its form. */
export function isFromElsewhere({ request }: PageVisit, origin: string): boolean {
  const { origin: sender = 'null', 'sec-fetch-site': site } = request.headers;
  return site ? site !== 'same-origin' : sender !== 'null' && sender !== origin;
}
