import { specTypeSchemas, type ElicitRequestFormParams } from '@modelcontextprotocol/server';
import { buildSignature } from '../arguments/signature/build-signature.js';
import type { McpSchema } from '../interfaces/schema.interface.js';

type Form = ElicitRequestFormParams['requestedSchema'];

const FORMATS = ['email', 'uri', 'date', 'date-time'];

export const EMPTY_FORM: Form = { type: 'object', properties: {} };

/**
 * Converts a schema to an elicitation form. Rules that a form cannot express are validated later.
 */
export async function buildForm(input: McpSchema): Promise<Form> {
  const { inputSchema } = await buildSignature({ options: { input }, globalPipes: [] });
  const { properties = {}, required } = inputSchema as {
    properties?: Record<string, { format?: string }>;
    required?: string[];
  };
  const fields = Object.entries(properties).map(([name, { format, ...field }]) => {
    const drawable = FORMATS.includes(format!) ? { ...field, format } : field;
    const result = specTypeSchemas.PrimitiveSchemaDefinition['~standard'].validate(drawable);
    if (result.issues) {
      throw new TypeError(
        `A form cannot hold the field "${name}". Use strings, numbers, booleans and enums.`,
      );
    }
    return [name, result.value];
  });
  return { type: 'object', properties: Object.fromEntries(fields), required };
}
