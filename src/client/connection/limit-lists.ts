import type { Client } from '@modelcontextprotocol/client';
import { isRecord } from '../../common/objects.js';
import { describeOversized } from '../limits.js';

/**
 * Limits paginated lists: a list ends at the first repeated cursor, and fails if its pages together
 * exceed `maxBytes`. The SDK's paging only limits the number of pages, but we must use it, because
 * it also records the tools' schemas.
 */
export function limitLists(client: Client, maxBytes: number): void {
  const request = client.request.bind(client) as (...args: unknown[]) => Promise<unknown>;
  // The SDK asks for every page of one list with the same options object.
  const walks = new WeakMap<object, { cursors: Set<unknown>; bytes: number }>();

  client.request = (async (message: unknown, ...rest: unknown[]) => {
    const page = await request(message, ...rest);
    // An extension passes the schema of its result before them.
    const options = rest.at(-1);
    const isWalk = isRecord(options) && options.cacheMode === 'refresh';
    if (!isWalk || !isRecord(page)) return page;
    const { cursors, bytes: earlier } = walks.get(options) ?? { cursors: new Set(), bytes: 0 };
    const bytes = earlier + Buffer.byteLength(JSON.stringify(page));
    if (bytes > maxBytes) throw new Error(describeOversized('list', maxBytes));
    if (cursors.has(page.nextCursor)) delete page.nextCursor;
    if (page.nextCursor === undefined) walks.delete(options);
    else walks.set(options, { cursors: cursors.add(page.nextCursor), bytes });
    return page;
  }) as Client['request'];
}
