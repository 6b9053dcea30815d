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
  { settings, features }: Server,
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
  return undefined;
}
