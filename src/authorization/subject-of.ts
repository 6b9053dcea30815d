import { isRecord } from '../common/objects.js';
import { ANONYMOUS } from './grant.js';

const ID_KEYS = ['sub', 'id', 'userId', '_id'];

const findIdKey = (user: Record<string, unknown>): string | undefined =>
  ID_KEYS.find((key) => user[key] !== undefined && user[key] !== null);

/** The subject for `request.user`. With no user or no id, as for an API key, it is `ANONYMOUS`. */
export function subjectOf(user: unknown): string {
  const id = isRecord(user) ? user[findIdKey(user) ?? 'id'] : user;
  // Use hex: two different binary ids could decode to the same text.
  if (Buffer.isBuffer(id)) return id.toString('hex') || ANONYMOUS;
  const isPrintable = ['string', 'number', 'bigint'].includes(typeof id) || isRecord(id);
  const subject = isPrintable ? (id as string).toString() : '';
  return subject === '' || subject === '[object Object]' ? ANONYMOUS : subject;
}

/** The warning for a `request.user` that has no id. It quotes keys, never values. */
export function anonymousUserWarning(user: Record<string, unknown>, guards: string): string {
  const paths = Object.entries(user).flatMap(([key, inner]) => {
    const idKey = /^\w+$/.test(key) && isRecord(inner) && findIdKey(inner);
    return idKey ? `${key}.${idKey}` : [];
  });
  const path = paths.find((one) => /user/i.test(one)) ?? paths[0] ?? 'yourIdField';
  return (
    `The guards set a request.user that has no ${ID_KEYS.join(', ')}, so every caller is "${ANONYMOUS}": ` +
    'rate limits count by address, and approvals and MCP sessions go by credential. Name the subject: ' +
    `McpAuthorizer.fromGuards(${guards}, (decision) => ({ ...decision, subject: String((decision.claims as any).${path}) }))`
  );
}
