import { findRequestReaders } from '../../nest/request-readers.js';
import { createObjectShape } from '../../schema/shape.js';
import type { Binding, Layout, Place } from '../binding/binding.interface.js';
import { argumentName } from '../binding/places.js';
import type { Signature } from '../signature.interface.js';
import { layOutArguments } from '../signature/lay-out-arguments.js';
import type { PlaceShapes } from '../signature/read-places.js';
import type { SignatureContext } from '../signature/signature-context.js';
import { addAcceptArgument, withAccept } from './accept.js';
import { readBodyFormat, type BodyFormat } from './body-format.js';
import { fieldsShape, wholeBodyShape } from './body-shape.js';
import { warnOfUnsendable } from './unsendable.js';

/** How a route's request differs from one that sends and accepts plain JSON. */
export interface RequestFormat {
  /** The arguments must be nested by place. */
  readonly needsNesting: boolean;
  readonly isForm: Binding['isForm'];
  /** Wraps `bind` so that it builds such a request. */
  adapt(bind: Signature['bind'], layout: Layout): Pick<Signature, 'bind' | 'takesFiles'>;
}

/** Puts the arguments for the route's body, files and `Accept` into `shapes`. */
export async function readRequestFormat(
  shapes: PlaceShapes,
  context: SignatureContext,
): Promise<RequestFormat | undefined> {
  const { options, route, handler, flatForms } = context;
  if (!route || !handler) return undefined;
  const readers = findRequestReaders(handler.type, handler.methodName);
  const format = readBodyFormat(shapes.has('body'), readers, context);
  const { accept } = options;
  if (typeof accept === 'object') addAcceptArgument(shapes, accept);
  const needsNesting = !!format && shapeBody(shapes, format, context);
  warnOfUnsendable(shapes, format, readers, context);
  if (!format && !accept) return undefined;

  const { travelsAsForm, writeBody } = await import('./write-body.js');
  return {
    needsNesting,
    isForm: format && ((body) => travelsAsForm(body, format)),
    adapt(bind, layout) {
      const offered = accept && [accept].flat();
      const acceptPath = argumentName('headers', 'accept', layout);
      const writer = format && {
        format,
        isNested: format.kind === 'form' ? !flatForms : !!format.hasInterceptor || !flatForms,
        isWrapped: !needsNesting,
        writes: context.writes,
        getArgumentKeys: (field: string) =>
          needsNesting ? ['body'] : findArgumentKeys(layout, 'body', field),
      };
      const adapted: Signature['bind'] = async (args, caller) => {
        let bound = await bind(args, caller);
        if (offered) bound = withAccept(bound, offered, acceptPath);
        return writer ? writeBody(bound, writer) : bound;
      };
      return { bind: adapted, takesFiles: format?.kind === 'bytes' || !!format?.files.length };
    },
  };
}

/** Sets the body's shape. Returns true if it is a single value that forces nested arguments. */
function shapeBody(shapes: PlaceShapes, format: BodyFormat, context: SignatureContext): boolean {
  const declared = shapes.get('body');
  const [type] = format.mediaTypes;
  if (format.kind !== 'bytes' && /charset=(?!"?utf-?8\b)/i.test(type!))
    context.problems.push(
      `its body is ${type}, and a call sends UTF-8. Set \`consumes\` to say so.`,
    );
  if (format.kind !== 'text' && format.kind !== 'bytes') {
    shapes.set('body', fieldsShape(format, declared, context));
    return false;
  }
  const shape = wholeBodyShape(format, declared);
  shapes.set('body', createObjectShape({ fields: [{ name: 'body', required: true, shape }] }));
  if (layOutArguments(shapes, context.options.arguments === 'nested').flat) return false;
  shapes.set('body', shape);
  return true;
}

/** The keys under which the agent sends a field of the request. */
function findArgumentKeys(layout: Layout, place: Place, name: string): string[] {
  const path = argumentName(place, name, layout);
  return layout.flat ? [path] : [place, path.slice(place.length + 1)];
}
