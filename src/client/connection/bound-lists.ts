import type { Client } from '@modelcontextprotocol/client';
import { isRecord } from '../../common/objects.js';
import { sentTooMuch } from '../limits.js';

/**
 * Ends a list at the first cursor that comes twice, and fails one whose pages pass `maxBytes`
 * together. The SDK's own walk, which must be used because it also learns the tools' schemas, only
 * counts the pages.
 */
export function boundLists(client: Client, maxBytes: number): void {
  const request = client.request.bind(client) as (...args: unknown[]) => Promise<unknown>;
  // The SDK asks for every page of one list with the same options object.
  const walks = new WeakMap<object, { cursors: Set<unknown>; bytes: number }>();

  client.request = (async (message: unknown, options: unknown, ...rest: unknown[]) => {
    const page = await request(message, options, ...rest);
    const isWalk = isRecord(options) && options.cacheMode === 'refresh';
    if (!isWalk || !isRecord(page)) return page;
    const { cursors, bytes: earlier } = walks.get(options) ?? { cursors: new Set(), bytes: 0 };
    const bytes = earlier + Buffer.byteLength(JSON.stringify(page));
    if (bytes > maxBytes) throw new Error(sentTooMuch('list', maxBytes));
    if (cursors.has(page.nextCursor)) delete page.nextCursor;
    if (page.nextCursor === undefined) walks.delete(options);
    else walks.set(options, { cursors: cursors.add(page.nextCursor), bytes });
    return page;
  }) as Client['request'];
}
