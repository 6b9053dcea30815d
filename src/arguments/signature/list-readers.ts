import type { Type } from '@nestjs/common';
import { findPeer } from '../../common/load-peer.js';
import { readDesignType } from '../../nest/metadata.js';
import type { Field } from '../../schema/shape.js';
import type { Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import type { SignatureContext } from './signature-context.js';

/**
 * How a route reads a list in its query: as a list, or as text that its own code takes apart. The
 * `separator` is known if a `@Transform()` splits the text.
 */
export type ListReader =
  { readonly takes: 'list' } | { readonly takes: 'text'; readonly separator?: string | undefined };

const SAMPLE = ['1', '2'];
const SEPARATORS = [',', ';', '|', ' '];

/** `parameters` are the handler's `@Query()` parameters. */
export async function findListReader(
  { name, property = name }: Pick<Field, 'name' | 'property'>,
  parameters: readonly Parameter[],
  { handlerParameters }: SignatureContext,
): Promise<ListReader> {
  for (const { key, type, index, pipes } of parameters) {
    if (key && key !== name) continue;
    const { source = type, validation } = readPipes(pipes);
    const dto = !key && typeof source === 'function' ? (source as Type) : undefined;
    const own = readPipes(handlerParameters.find((one) => one.index === index)?.pipes ?? []);
    const declared = dto ? readDesignType(dto, property) : type;
    if (declared === String || own.separator || own.hasCustomPipe) return { takes: 'text' };

    const transformer = dto && validation[0] && (await findPeer(() => import('class-transformer')));
    if (!transformer) continue;
    const givesSample = (value: unknown): boolean => {
      try {
        const options = validation[0]!.transformOptions as object | undefined;
        const list: unknown = transformer.plainToInstance(dto, { [name]: value }, options)[
          property
        ];
        return Array.isArray(list) && list.length === SAMPLE.length;
      } catch {
        return false;
      }
    };
    if (givesSample(SAMPLE)) continue;
    return { takes: 'text', separator: SEPARATORS.find((one) => givesSample(SAMPLE.join(one))) };
  }
  return { takes: 'list' };
}
