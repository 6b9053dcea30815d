import { isRecord } from '../common/objects.js';
import type { McpParityDifference } from './parity.interface.js';

export type Difference = Omit<McpParityDifference, 'case'>;

const getJsonType = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
const getChild = (value: unknown, key: string): unknown =>
  Object.hasOwn(value as object, key) ? (value as Record<string, unknown>)[key] : undefined;

function matches(pattern: string, path: readonly string[]): boolean {
  const steps = pattern.split('.');
  if (steps[0] !== 'body') return path.length > 1 && pattern === path.at(-1);
  return steps.length === path.length && steps.every((step, i) => step === '*' || step === path[i]);
}

/** Lists each place where two JSON values differ. The order of keys is ignored. */
export function compareBodies(
  tool: unknown,
  http: unknown,
  varying: readonly string[],
  path: readonly string[] = ['body'],
): Difference[] {
  const here = [{ at: path.join('.'), tool, http }];
  if (getJsonType(tool) !== getJsonType(http)) return here;
  if (varying.some((pattern) => matches(pattern, path))) return [];
  if (!isRecord(tool) && !Array.isArray(tool)) return tool === http ? [] : here;
  return [...new Set([...Object.keys(tool), ...Object.keys(http as object)])].flatMap((key) =>
    compareBodies(getChild(tool, key), getChild(http, key), varying, [...path, key]),
  );
}
