import type { Converter } from './converter.interface.js';

interface Fallback {
  readonly base: object;
  readonly domain?: string;
  readonly unit?: unknown;
}

export const arktypeConverter: Converter = {
  isOptional: (schema) =>
    (schema as { in: { overlaps(definition: string): boolean } }).in.overlaps('undefined'),

  convert(_schema, direction, standard) {
    const keepBase = ({ base }: Fallback): object => base;
    const forResults = { default: keepBase, date: () => ({ type: 'string', format: 'date-time' }) };
    const refuse = (type: string): never => {
      throw new Error(`JSON cannot hold a value of the type ${type}`);
    };
    const forArguments = {
      date: () => refuse('date'),
      domain: ({ domain }: Fallback) => refuse(String(domain)),
    };
    const unit = ({ unit: value }: Fallback): object =>
      value === undefined ? { not: {} } : refuse(typeof value);
    return standard({
      fallback: {
        predicate: keepBase,
        patternIntersection: keepBase,
        unit,
        ...(direction === 'input' && forArguments),
        ...(direction !== 'input' && forResults),
      },
    });
  },
};
