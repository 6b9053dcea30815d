import { toStandardSchema } from '../../interfaces/schema.interface.js';
import type { Shape } from '../../schema/shape.js';
import type { Parameter } from './handler.metadata.js';
import { readPipes } from './pipe-rules.js';
import type { SignatureContext } from './signature-context.js';

/**
 * Adds what the `types` option knows of a parameter. One that has a schema of its own is left as it
 * is: its declared type is what the schema gives the handler, and not what the agent sends.
 */
export function fillFromSource(
  known: Shape,
  parameter: Parameter,
  { sourceTypes, options }: SignatureContext,
): Shape {
  if (!sourceTypes || options[parameter.place]) return known;
  const hasSchema =
    parameter.schema ?? readPipes(parameter.pipes).source ?? toStandardSchema(parameter.type);
  return hasSchema ? known : sourceTypes.fill(known, parameter, options);
}
