import { Body } from '@nestjs/common';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { OPTION_RULES } from '../../src/options/entry-rules.js';
import { buildSignature } from '../../src/arguments/signature/build-signature.js';
import { checkOptions } from '../../src/options/check-options.js';
import { ConfigurationError } from '../../src/common/configuration.error.js';
import { checkHostRules } from '../../src/schema/host-rules.js';

export const caller = {
  authorization: { subject: 'ada', scopes: [], claims: { tenant: 'acme' } },
  headers: {},
};

/**
 * The signature of `Controller.run`, as a route on `path`, or as a standalone tool where `path` is
 * null. Every schema that we generate goes through the host rules here.
 */
export async function signatureOf(
  type: any,
  { path = '' as string | null, method = 'POST', pipes = [], nestedQueries, ...options }: any = {},
) {
  const pathParameters = [...(path ?? '').matchAll(/(\{?)\/([:*])(\w+)/g)].map((match: any) => ({
    name: match[3],
    optional: !!match[1],
    wildcard: match[2] === '*',
  }));
  const problems = checkOptions(options, OPTION_RULES.tool);
  if (problems.length > 0) throw new ConfigurationError(problems);
  const signature = await buildSignature({
    options,
    handler: type && { type, methodName: 'run' },
    route: path === null ? undefined : { method, pathParameters },
    globalPipes: pipes,
    queryParser: { isNested: !!nestedQueries },
  });
  if (!options.inputJsonSchema) expect(checkHostRules(signature.inputSchema, 'input')).toEqual([]);
  if (signature.outputSchema) expect(checkHostRules(signature.outputSchema, 'output')).toEqual([]);
  return {
    ...signature,
    schema: signature.inputSchema as any,
    properties: signature.inputSchema.properties as any,
    result: (signature.outputSchema as any)?.properties.result,
    bind: (args: any, who: any = caller) => signature.bind(args, who),
  };
}

/** A controller whose `run` takes `type` as its whole body. */
export function takingBody(type: unknown) {
  class Items {
    run() {}
  }
  Body()(Items.prototype, 'run', 0);
  Reflect.defineMetadata('design:paramtypes', [type], Items.prototype, 'run');
  return Items;
}

export const bodySignature = (type: unknown, options?: any) =>
  signatureOf(takingBody(type), options);

export const inputSignature = (input: unknown, options?: any) =>
  signatureOf(undefined, { path: null, input, ...options });

export const outputSignature = (output: unknown) => signatureOf(undefined, { path: null, output });

/** The problems that a boot or a call is rejected with. */
export const problemsOf = (attempt: Promise<unknown>): Promise<string[]> =>
  attempt.then(
    () => Promise.reject(new Error('Expected a rejection')),
    (error) => error.problems ?? Promise.reject(error),
  );

/** An Ajv of the tests' own, which also refuses a schema that is not valid itself. */
export const ajv = addFormats(new Ajv({ strict: false }));
