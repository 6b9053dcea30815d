import { readDesignType } from '../../nest/metadata.js';
import { writeJsonSchema } from '../../schema/json/write-json-schema.js';
import { createObjectShape, type JsonType, type Shape } from '../../schema/shape.js';
import type { Signature } from '../signature.interface.js';
import { readSerializer, readSerializerSettings } from './handler.metadata.js';
import { reportWritten } from './report-written.js';
import type { SignatureContext } from './signature-context.js';

const MAX_REPORTED = 10;

export async function buildOutput(
  context: SignatureContext,
): Promise<Pick<Signature, 'outputSchema' | 'checkOutput'>> {
  const result = await readResult(context);
  if (!result) return {};
  const root = createObjectShape({ fields: [{ name: 'result', shape: result, required: true }] });
  const outputSchema = reportWritten(writeJsonSchema(root, 'output', 2), 'output', context);
  return {
    outputSchema,
    checkOutput: createChecker(context.cache.validatorFor(() => outputSchema)),
  };
}

function createChecker(
  validate: ReturnType<SignatureContext['cache']['validatorFor']>,
): Signature['checkOutput'] {
  return async (value) => {
    const violations = (await validate({ result: value })).slice(0, MAX_REPORTED);
    const lines = violations.map(({ instancePath, message }) =>
      `${instancePath} ${message}`.trim(),
    );
    return lines.join('; ') || undefined;
  };
}

async function readResult(context: SignatureContext): Promise<Shape | undefined> {
  const { options, handler, reader, problems } = context;
  const serializer = readSerializer(handler);
  const source = options.output ?? serializer?.schema;
  if (!source) return undefined;
  let shape: Shape;
  try {
    const reading = context.route && options.output ? 'unparsed' : 'output';
    shape = await reader.read(source, reading, readSerializerSettings(handler));
  } catch (error) {
    problems.push(
      `the schema of ${options.output ? '`output`' : '@SerializeOptions()'} cannot be converted to ` +
        `JSON Schema (${(error as Error).message}). Give \`output\` a DTO class or another schema.`,
    );
    return undefined;
  }
  if (options.output) return shape;

  // The serializer applies its schema to each element of a list, and passes non-objects through.
  if (handler && readDesignType(handler.type, handler.methodName, 'returntype')?.name === 'Array')
    return { type: 'array', items: shape, nullable: true };
  if (shape.type !== 'object') return {};
  const scalars: JsonType[] = serializer?.isOwn ? [] : ['string', 'number', 'boolean'];
  const types: JsonType[] = ['object', 'array', ...scalars];
  return { ...shape, type: undefined, types, items: shape, nullable: true };
}
