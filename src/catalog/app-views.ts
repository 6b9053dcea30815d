// Reads a tool's `meta` for the MCP Apps extension, which shows a resource as the tool's view.
import { isRecord } from '../common/objects.js';
import type { McpEntryOptions } from '../interfaces/entry-options.interface.js';

type Meta = McpEntryOptions['meta'];

const OLDER_KEY = 'ui/resourceUri';

const readUi = (meta: Meta): Record<string, unknown> => (isRecord(meta?.ui) ? meta.ui : {});

/** The URIs of the tool's view: from the current key, then from the older key if that differs. */
export const listViewUris = (meta: Meta): unknown[] =>
  meta
    ? [...new Set([readUi(meta).resourceUri, meta[OLDER_KEY]])].filter((uri) => uri !== undefined)
    : [];

/** Fills in whichever of the two keys is missing, because a host may read either. */
export function withBothViewKeys(meta: Meta): Meta {
  const [resourceUri, other] = listViewUris(meta);
  if (typeof resourceUri !== 'string' || other !== undefined) return meta;
  return { ...meta, ui: { ...readUi(meta), resourceUri }, [OLDER_KEY]: resourceUri };
}

/** Who may call the tool (`model`, `app` or both), if `meta` says so. */
export function readVisibility(meta: Meta): readonly unknown[] | undefined {
  const { visibility } = readUi(meta);
  return Array.isArray(visibility) ? visibility : undefined;
}
