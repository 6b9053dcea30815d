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

/** Makes validators that share one Ajv. Nothing is loaded or compiled before a value is checked. */
export function createValidatorFactory(): (schema: () => McpJsonSchema) => JsonValidator {
  let engine: Promise<Engine> | undefined;
  return (schema) => {
    let compiled: Promise<Compiled> | undefined;
    return async (value) => {
      compiled ??= (engine ??= loadEngine()).then((ajv) => ajv.compile(schema()));
      const validate = await compiled;
      return validate(value) ? [] : (validate.errors ?? []);
    };
  };
}

async function loadEngine(): Promise<Engine> {
  const { Ajv, addFormats } = await import('@modelcontextprotocol/server/validators/ajv');
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    allErrors: true,
    ownProperties: true,
    logger: false,
  });
  addFormats(ajv);
  return ajv;
}
