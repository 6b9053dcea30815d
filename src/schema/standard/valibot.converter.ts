import { loadPeer } from '../../common/load-peer.js';
import { addEnumNames } from '../json/read-json-schema.js';
import type { Converter } from './converter.interface.js';

const OPTIONAL = new Set<unknown>(['optional', 'exact_optional', 'nullish', 'undefinedable']);

export const valibotConverter: Converter = {
  isOptional: (schema) => 'type' in schema && OPTIONAL.has(schema.type),

  async convert(schema, reading) {
    const direction = reading === 'input' ? 'input' : 'output';
    const { toJsonSchema } = await loadPeer(
      '@valibot/to-json-schema',
      'A Valibot schema',
      () => import('@valibot/to-json-schema'),
    );
    return toJsonSchema(schema as Parameters<typeof toJsonSchema>[0], {
      target: 'draft-2020-12',
      typeMode: direction,
      errorMode: direction === 'input' ? 'throw' : 'ignore',
      // An action with no keyword, such as `trim` or `check`, leaves the value's type as it is.
      overrideAction({ valibotAction, jsonSchema, errors }) {
        if (!errors) return undefined;
        if (valibotAction.type !== 'regex' || !('requirement' in valibotAction)) return jsonSchema;
        const note = `Must match ${String(valibotAction.requirement)}.`;
        const description = `${jsonSchema.description ?? ''} ${note}`.trim();
        return { ...jsonSchema, pattern: undefined, description };
      },
      overrideSchema({ valibotSchema: node, jsonSchema }) {
        if (node.type === 'custom') return jsonSchema;
        if (node.type === 'enum' && 'enum' in node)
          addEnumNames(jsonSchema as Record<string, unknown>, node.enum as object);
        const isDateInResult = node.type === 'date' && direction === 'output';
        return isDateInResult ? { type: 'string', format: 'date-time' } : undefined;
      },
    });
  },
};
