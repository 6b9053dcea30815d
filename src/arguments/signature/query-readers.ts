import type { Type } from '@nestjs/common';
import { findPeer } from '../../common/load-peer.js';
import { readDesignType } from '../../nest/metadata.js';
import type { Field } from '../../schema/shape.js';
import type { Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';

/** How one `@Query()` parameter reads one key. */
export interface QueryReader {
  /** The compiler's record of the type that the handler expects. */
  readonly declared: unknown;
  /** A schema, or any pipe that the app wrote, may change the value in ways that we cannot test. */
  readonly isOpaque: boolean;
  /** Runs the DTO's `@Transform()` on a value. It gives `undefined` if that throws. */
  readonly transform: (value: unknown) => unknown;
}

const SAMPLE = ['1', '2'];
const SEPARATORS = [',', ';', '|', ' '];

/** `parameters` are the handler's `@Query()` parameters. */
export async function findQueryReaders(
  { name, property = name }: Pick<Field, 'name' | 'property'>,
  parameters: readonly Parameter[],
): Promise<QueryReader[]> {
  const readers: QueryReader[] = [];
  for (const { key, type, schema, pipes } of parameters) {
    if (key && key !== name) continue;
    const { source = type, validation, hasCustomPipe } = readPipes(pipes);
    const dto = !key && typeof source === 'function' ? (source as Type) : undefined;
    const transformer = dto && validation[0] && (await findPeer(() => import('class-transformer')));
    const options = validation[0]?.transformOptions as object | undefined;
    readers.push({
      declared: dto ? readDesignType(dto, property) : type,
      isOpaque: !!(schema ?? hasCustomPipe) || source !== type,
      transform(value) {
        if (!transformer) return value;
        try {
          return transformer.plainToInstance(dto, { [name]: value }, options)[property];
        } catch {
          return undefined;
        }
      },
    });
  }
  return readers;
}

const isSample = (value: unknown): boolean =>
  Array.isArray(value) && value.length === SAMPLE.length;

/** The separator of a `@Transform()` that can only split a text. */
export const findSeparator = ({ transform }: QueryReader): string | undefined =>
  isSample(transform(SAMPLE))
    ? undefined
    : SEPARATORS.find((separator) => isSample(transform(SAMPLE.join(separator))));

/** Whether the handler expects a DTO class, and would get JSON text that nothing has parsed. */
export const leavesJsonUnparsed = ({ declared, isOpaque, transform }: QueryReader): boolean =>
  typeof declared === 'function' &&
  declared !== Object &&
  declared !== String &&
  !isOpaque &&
  transform('{}') === '{}';
