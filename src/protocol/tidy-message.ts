import { findResource } from '../authorization/find-resource.js';
import type { Grant } from '../authorization/grant.js';
import type { Catalog } from '../catalog/catalog.interface.js';
import { isRecord } from '../common/is-record.js';

function parseObject(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : text;
  } catch {
    return text;
  }
}

/** Readies an admitted message for the SDK, in place. */
export function tidyMessage(message: unknown, catalog: Catalog, grant: Grant): void {
  if (!isRecord(message) || !isRecord(message.params)) return;
  const { method, params } = message;

  if (method === 'tools/call' || method === 'prompts/get') {
    if (params.arguments === null || params.arguments === '') delete params.arguments;
    else if (typeof params.arguments === 'string') params.arguments = parseObject(params.arguments);
  }
  // The SDK would send notifications for any URI. A hidden one is dropped, as an unknown one is.
  const filter = method === 'subscriptions/listen' && params.notifications;
  if (isRecord(filter) && Array.isArray(filter.resourceSubscriptions)) {
    filter.resourceSubscriptions = filter.resourceSubscriptions.filter(
      (uri) => typeof uri !== 'string' || findResource(catalog, grant, uri),
    );
  }
}
