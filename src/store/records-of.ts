import type { McpRecords } from '../interfaces/records.interface.js';
import type { McpStore } from '../interfaces/store.interface.js';

const METHODS = ['get', 'set', 'list', 'take', 'add'] as const;

/** `undefined` for a store that has none, or that has something else of that name. */
export const recordsOf = ({ records }: McpStore): McpRecords | undefined =>
  METHODS.every((name) => typeof records?.[name] === 'function') ? records : undefined;

/** The boot problem of a feature that needs `records`. */
export const lacksRecords = (feature: string): string =>
  `${feature} needs a \`store\` that has \`records\`, with ${METHODS.join(', ')}. Add them, or use createRedisStore() or createPostgresStore().`;
