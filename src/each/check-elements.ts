// Refuses a whole `each` before any of its calls runs.

import { setImmediate } from 'node:timers/promises';
import { findCallProblems } from '../built-in-tools/find-call-problems.js';
import { Failure, NOT_RUN } from '../common/failure.js';
import { isDeeper, isRecord } from '../common/objects.js';
import { toPlainName } from '../common/text.js';
import { getValueAt } from '../common/value-at.js';
import type { Arguments, ToolCall } from '../invocation/call.js';

const MAX_PROBLEMS = 10;
const WRAPPED = 'Write the element as {"id":4}, and not as {"arguments":{"id":4}}.';

/** `shared` has the arguments that all elements share, and `calls` has them merged with each element. */
export async function checkElements(shared: ToolCall, calls: readonly ToolCall[]): Promise<void> {
  const { maxBodyBytes, maxDepth } = shared.server.settings.limits;
  const problems: string[] = [];
  let size = 0;
  for (const [index, call] of calls.entries()) {
    if (isDeeper(call.args, maxDepth))
      throw Failure.invalidArguments([
        `each[${index}] nests deeper than limits.maxDepth (${maxDepth}). ${NOT_RUN}`,
      ]);
    // Each call repeats the shared arguments, so a small request could stand for a hundred large ones.
    size += JSON.stringify(call.args).length;
    if (size > maxBodyBytes)
      throw Failure.of(
        413,
        'request_too_large',
        `The calls are together over limits.maxBodyBytes (${maxBodyBytes} bytes). ${NOT_RUN} Send fewer at once.`,
      );
    const found = isWrapped(call) ? [WRAPPED] : await findCallProblems(call);
    if (found.length > 0) problems.push(`each[${index}]: ${found.join(' ')}`);
    if (problems.length === MAX_PROBLEMS) break;
    await setImmediate();
  }
  problems.push(...findUnsentValue(shared.args, calls), ...findSharedIdempotencyKey(calls));
  if (problems.length > 0) throw Failure.invalidArguments([...problems, NOT_RUN]);
}

/** A tool with an open schema would accept the wrapper, and run each time with only the shared arguments. */
const isWrapped = ({ args, entry }: ToolCall): boolean =>
  isRecord(args.arguments) && !getValueAt(entry.info.inputSchema, ['properties', 'arguments']);

/** Models expect a deep merge. But if every element has a `body`, the shared `body.active` is never sent. */
function findUnsentValue(shared: Arguments, calls: readonly ToolCall[]): string[] {
  for (const [name, group] of Object.entries(shared)) {
    const sent = calls.map(({ args }) => args[name]);
    if (!isRecord(group) || !sent.every(isRecord)) continue;
    const lost = Object.keys(group).find((key) => !sent.some((own) => Object.hasOwn(own, key)));
    if (lost !== undefined)
      return [
        `"${name}.${lost}" would never be sent: each element's "${name}" replaces the whole shared one. Put it in every element.`,
      ];
  }
  return [];
}

/** An app answers a key that it has seen with its first response, so later elements would only seem to run. */
function findSharedIdempotencyKey(calls: readonly ToolCall[]): string[] {
  const seen = new Set<string>();
  for (const { args, caller } of calls) {
    // The MCP request's own headers are forwarded to every call.
    const groups = [args, args.headers, args.query, args.body, caller.headers].filter(isRecord);
    const [name, key] =
      groups.flatMap(Object.entries).find(([one]) => /^x?idempotencykey$/.test(toPlainName(one))) ??
      [];
    if (!key) continue;
    if (seen.has(String(key)))
      return [
        `Several elements have the same "${name}". Give each element its own, or make separate calls.`,
      ];
    seen.add(String(key));
  }
  return [];
}
