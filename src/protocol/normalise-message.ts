import { findResource } from '../authorization/find-resource.js';
import type { Grant } from '../authorization/grant.js';
import { fromText } from '../built-in-tools/read-arguments.js';
import { Failure, INVALID_REQUEST } from '../common/failure.js';
import { isRecord } from '../common/objects.js';
import type { Server } from '../invocation/server.interface.js';
import { LEVELS_ABOVE_ARGUMENTS, nestsDeeper } from '../json/scanner.js';

/**
 * Normalises an authorized message for the SDK, in place. Returns a refusal if it nests too deep.
 */
export function normaliseMessage(
  message: unknown,
  { catalog, settings, features }: Server,
  grant: Grant,
): Failure | undefined {
  if (!isRecord(message) || !isRecord(message.params)) return undefined;
  const { method, params } = message;
  for (const feature of features) {
    const refusal = feature.checkMessage?.(method, params);
    if (refusal) return refusal;
  }

  if (method === 'tools/call' || method === 'prompts/get') {
    if (params.arguments === null || params.arguments === '') delete params.arguments;
    else if (typeof params.arguments === 'string') {
      const { maxDepth } = settings.limits;
      if (nestsDeeper(params.arguments, maxDepth - LEVELS_ABOVE_ARGUMENTS)) {
        const reason = `The arguments nest deeper than limits.maxDepth (${maxDepth}).`;
        return Failure.refusal(400, reason, { code: INVALID_REQUEST });
      }
      const value = fromText(params.arguments);
      if (isRecord(value)) params.arguments = value;
    }
  }
  // Drop hidden and unknown URIs alike, or the SDK would send notifications for them.
  const filter = method === 'subscriptions/listen' && params.notifications;
  if (isRecord(filter) && Array.isArray(filter.resourceSubscriptions)) {
    filter.resourceSubscriptions = filter.resourceSubscriptions.filter(
      (uri) => typeof uri !== 'string' || findResource(catalog, grant, uri),
    );
  }
  return undefined;
}
