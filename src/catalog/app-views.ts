// What a tool's `meta` means to the MCP Apps extension, which shows a resource as the tool's view.
import { isRecord } from '../common/objects.js';
import type { McpEntryOptions } from '../interfaces/entry-options.interface.js';

type Meta = McpEntryOptions['meta'];

const OLDER_KEY = 'ui/resourceUri';

const uiOf = (meta: Meta): Record<string, unknown> => (isRecord(meta?.ui) ? meta.ui : {});

/** What names the tool's view: the current key, then the older one where it differs. */
export const viewUrisOf = (meta: Meta): unknown[] =>
  meta
    ? [...new Set([uiOf(meta).resourceUri, meta[OLDER_KEY]])].filter((uri) => uri !== undefined)
    : [];

/** A host may read either key, so the one that is missing is written too. */
export function withBothViewKeys(meta: Meta): Meta {
  const [resourceUri, other] = viewUrisOf(meta);
  if (typeof resourceUri !== 'string' || other !== undefined) return meta;
  return { ...meta, ui: { ...uiOf(meta), resourceUri }, [OLDER_KEY]: resourceUri };
}

/** Who may call the tool, `model` or `app`, where it says so. */
export function visibilityOf(meta: Meta): readonly unknown[] | undefined {
  const { visibility } = uiOf(meta);
  return Array.isArray(visibility) ? visibility : undefined;
}
