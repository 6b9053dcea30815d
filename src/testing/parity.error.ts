import { inspect } from 'node:util';
import type { McpParityDifference } from './parity.interface.js';

const MAX_LINES = 50;

const show = (value: unknown): string =>
  value === undefined
    ? 'nothing'
    : inspect(value, { breakLength: Infinity, maxArrayLength: 5, maxStringLength: 300 });

function describeDifference({ case: name, at, tool, http, expected }: McpParityDifference): string {
  const wanted = expected === undefined ? '' : `, and ${expected} was expected`;
  return `- ${name}: at ${at}, the tool gave ${show(tool)} and HTTP gave ${show(http)}${wanted}`;
}

/** Tool calls and their HTTP requests gave different answers. */
export class McpParityError extends Error {
  override readonly name = 'McpParityError';

  constructor(readonly differences: readonly McpParityDifference[]) {
    const more = differences.length - MAX_LINES;
    super(
      [
        'The parity check failed:',
        ...differences.slice(0, MAX_LINES).map(describeDifference),
        ...(more > 0 ? [`- and ${more} more, in \`differences\``] : []),
      ].join('\n'),
    );
  }
}
