import { isRecord } from '../common/objects.js';
import { ANONYMOUS } from './grant.js';

const ID_KEYS = ['sub', 'id', 'userId', '_id'];

const idKeyOf = (user: Record<string, unknown>): string | undefined =>
  ID_KEYS.find((key) => user[key] !== undefined && user[key] !== null);

/** A guard that sets no user, as for an API key, admits a caller with no identity of their own. */
export function subjectOf(user: unknown): string {
  const id = isRecord(user) ? user[idKeyOf(user) ?? 'id'] : user;
  // As text, two binary ids could be the same.
  if (Buffer.isBuffer(id)) return id.toString('hex') || ANONYMOUS;
  const isPrintable = ['string', 'number', 'bigint'].includes(typeof id) || isRecord(id);
  const subject = isPrintable ? (id as string).toString() : '';
  return subject === '' || subject === '[object Object]' ? ANONYMOUS : subject;
}

/** The warning for a `request.user` that gives no subject. It names keys, and never a value. */
export function anonymousUserWarning(user: Record<string, unknown>, guards: string): string {
  const paths = Object.entries(user).flatMap(([key, inner]) => {
    const idKey = /^\w+$/.test(key) && isRecord(inner) && idKeyOf(inner);
    return idKey ? `${key}.${idKey}` : [];
  });
  const path = paths.find((one) => /user/i.test(one)) ?? paths[0] ?? 'yourIdField';
  return (
    `The guards set a request.user that has no ${ID_KEYS.join(', ')}, so every caller is "${ANONYMOUS}": ` +
    'rate limits count by address, and approvals and MCP sessions go by credential. Name the subject: ' +
    `McpAuthorizer.fromGuards(${guards}, (decision) => ({ ...decision, subject: String((decision.claims as any).${path}) }))`
  );
}
