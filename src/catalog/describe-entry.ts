import type { Type } from '@nestjs/common';
import { deepFreeze } from '../common/objects.js';
import { usesContext } from '../decorators/mcp-ctx.decorator.js';
import type { McpEntry } from '../interfaces/entry.interface.js';
import { readOverridingMetadata } from '../nest/metadata.js';
import type { Entry, Located } from './catalog.interface.js';
import { defaultName } from './names.js';
import { DEFAULT_RESULT_RULES } from './result-options.js';

function toMetadataKey(keyOrDecorator: unknown): unknown {
  if (typeof keyOrDecorator !== 'function' && typeof keyOrDecorator !== 'object')
    return keyOrDecorator;
  const key = (keyOrDecorator as { KEY?: unknown } | null)?.KEY;
  if (key !== undefined) return key;
  throw new TypeError(
    'getMetadata() got a decorator that has no KEY. Pass the key that it gives to SetMetadata().',
  );
}

/** Creates `getMetadata`. It caches, because an authorizer may ask every entry on every request. */
export function metadataReader(type: Type, methodName: string): McpEntry['getMetadata'] {
  let known: Map<unknown, unknown> | undefined;
  return (keyOrDecorator: unknown) => {
    const key = toMetadataKey(keyOrDecorator);
    const value = (known ??= new Map()).get(key);
    if (value !== undefined || known.has(key)) return value;
    return known.set(key, readOverridingMetadata(key, type, methodName)).get(key);
  };
}

/** Builds the fields that all kinds of entry share, and adds the `details` of this kind. */
export function describeEntry<Options extends Located['options'], Details extends object>(
  located: Located<Options>,
  details: Details,
  fallbackDescription?: string,
): Omit<Entry<McpEntry & Details, Options>, 'handler' | 'signature'> {
  const { options, target, standalone } = located;
  const { type, methodName, path } = target.route;
  const info: McpEntry & Details = {
    name: options.name ?? defaultName(located),
    kind: standalone ? 'standalone' : 'route',
    title: options.title,
    description: options.description ?? fallbackDescription,
    scopes: [...(options.scopes ?? [])],
    tags: [...(options.tags ?? [])],
    ...(!standalone && { method: target.method, path }),
    ...details,
    getMetadata: metadataReader(type, methodName),
  };
  return {
    info: deepFreeze(info),
    position: -1,
    usesContext: usesContext(type, methodName),
    twins: [],
    ...DEFAULT_RESULT_RULES,
    ...located,
  };
}

/** Reports each key of `complete` that is not one of the entry's arguments. */
export function checkCompletions(complete: object | undefined, names: readonly string[]): string[] {
  return Object.keys(complete ?? {})
    .filter((name) => !names.includes(name))
    .map(
      (name) =>
        `\`complete\` names "${name}", which it does not take. Use one of: ${names.join(', ') || '(none)'}.`,
    );
}
