import type { Type } from '@nestjs/common';
import { findPeer } from '../../common/load-peer.js';
import { passesOnConverted } from '../../nest/pipes.js';
import type { Field, Shape } from '../../schema/shape.js';
import type { Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import type { SignatureContext } from './signature-context.js';

/**
 * The query's booleans that cannot be false. class-transformer converts text with `Boolean()`, under
 * `enableImplicitConversion` or `@Type(() => Boolean)`. A `@Transform()` may or may not mend that, so
 * each field is tried.
 */
export async function findAlwaysTrue(
  parameters: readonly Parameter[],
  query: Shape | undefined,
  { cache, warn }: SignatureContext,
): Promise<Set<string>> {
  const found = new Set<string>();
  const flags = [...(query?.object?.arguments.values() ?? [])].filter(
    ({ shape, property }) => shape.type === 'boolean' && property,
  );
  for (const { key, type, pipes } of flags.length > 0 ? parameters : []) {
    const { source = type, validation } = readPipes(pipes.filter(passesOnConverted));
    if (key || typeof source !== 'function' || validation.length === 0) continue;
    const transformer = await findPeer(() => import('class-transformer'));

    const readsAsTrue = ({ name, property = name }: Field): boolean => {
      try {
        const options = validation[0]?.transformOptions as object | undefined;
        const dto = transformer?.plainToInstance(source as Type, { [name]: 'false' }, options);
        return (dto as Record<string, unknown> | undefined)?.[property] === true;
      } catch {
        // A transform of the app's that needs the other fields.
        return false;
      }
    };
    for (const field of flags.filter(readsAsTrue)) {
      found.add(field.name);
      const text =
        `\`false\` for ${source.name}.${field.property} arrives as \`true\`, as over HTTP, since ` +
        '`enableImplicitConversion` and @Type(() => Boolean) make any text true. ' +
        "Add @Transform(({ obj, key }) => obj[key] === 'true').";
      if (!cache.warned.has(text)) warn('false-as-true', text);
      cache.warned.add(text);
    }
  }
  return found;
}
