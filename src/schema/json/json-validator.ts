import type { McpJsonSchema } from '../../interfaces/schema.interface.js';

/** One of Ajv's errors. */
export interface Violation {
  readonly instancePath: string;
  readonly keyword: string;
  readonly params: Readonly<Record<string, unknown>>;
  readonly message?: string;
}

export type JsonValidator = (value: unknown) => Promise<readonly Violation[]>;

type Compiled = ((value: unknown) => unknown) & { errors?: Violation[] | null };

interface Engine {
  compile(schema: McpJsonSchema): Compiled;
}

/**
 * Creates validators that share an Ajv instance. Nothing is loaded or compiled before first use.
 * Collecting `all` errors takes memory for each, so use that only for values of a bounded size.
 */
export function createValidatorFactory(): (
  schema: () => McpJsonSchema,
  faults?: 'all' | 'first',
) => JsonValidator {
  const engines: { all?: Promise<Engine>; first?: Promise<Engine> } = {};
  return (schema, faults = 'all') => {
    let compiled: Promise<Compiled> | undefined;
    return async (value) => {
      const engine = (engines[faults] ??= loadEngine(faults === 'all'));
      compiled ??= engine.then((ajv) => ajv.compile(schema()));
      const validate = await compiled;
      return validate(value) ? [] : (validate.errors ?? []);
    };
  };
}

async function loadEngine(allErrors: boolean): Promise<Engine> {
  const { Ajv, addFormats } = await import('@modelcontextprotocol/server/validators/ajv');
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    allErrors,
    ownProperties: true,
    logger: false,
  });
  addFormats(ajv);
  return ajv;
}
