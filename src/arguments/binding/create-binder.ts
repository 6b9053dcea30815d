import { Failure } from '../../common/failure.js';
import type { createValidatorFactory } from '../../schema/json/json-validator.js';
import type { Shape } from '../../schema/shape.js';
import type { Signature } from '../signature.interface.js';
import { ArgumentReader } from './argument-reader.js';
import type { Binding } from './binding.interface.js';
import { canonicalCall, showCall } from './canonical-call.js';
import { encodePlaces } from './encode-places.js';
import { createExplainer } from './explain-arguments.js';
import { fillFixed } from './fill-fixed.js';
import { hintOnList } from './misread-query.js';
import { argumentName, sortIntoPlaces } from './places.js';
import { isRequired, quoted, shortList } from './problem-text.js';

/** No real limit, for arguments whose depth `bind` has already checked. */
const ANY_DEPTH = 1000;

export function createBinder(
  binding: Binding,
  validatorFor: ReturnType<typeof createValidatorFactory>,
): Pick<Signature, 'bind' | 'show' | 'findFaults' | 'explain'> {
  const { root, standalone, fixed } = binding;
  const checked = standalone ?? root;
  const explainer = createExplainer(checked, binding.flat ? 1 : 2, validatorFor);
  const read = (args: unknown, shape: Shape): Record<string, unknown> =>
    new ArgumentReader(binding.reserved ?? [], ANY_DEPTH).read(args ?? {}, shape) as Record<
      string,
      unknown
    >;

  return {
    async bind(args, caller) {
      const { values, placed, findings, notices } = canonicalCall(args, binding, caller);
      const { problems } = findings;
      if (fixed.length > 0) await fillFixed(placed, binding, caller);
      if (binding.body && placed.body === undefined) problems.push(isRequired('body'));

      const bound = encodePlaces(placed, binding, problems);
      if (problems.length === 0) return notices.length > 0 ? { ...bound, notices } : bound;
      // The app will not validate this call, so add its schema errors too. One retry should be
      // enough.
      const explanation = await explainer.explain(checked === root ? values : read(args, checked));
      throw Failure.invalidArguments(shortList([...problems, ...explanation.problems]));
    },

    show(args, caller) {
      const call = canonicalCall(args, binding, caller);
      return { args: { ...showCall(call, binding) }, misread: call.misread };
    },

    async findFaults(args, look) {
      const values = read(args, checked);
      const first = look === 'quick' ? undefined : await explainer.firstFault(values);
      if (first?.length === 0) return [];
      return shortList([...(await explainer.explain(values)).problems, ...(first ?? [])]);
    },

    async explain(args) {
      const values = read(args, checked);
      const { problems, glossary } = await explainer.explain(values);
      if (standalone) return shortList(problems);
      return shortList([...problems, ...glossary, ...hintsOnLists(values, binding)]);
    },
  };
}

function hintsOnLists(values: Record<string, unknown>, binding: Binding): string[] {
  return Object.entries(sortIntoPlaces(values, binding).query).flatMap(([name, value]) => {
    const hint = hintOnList(name, value, binding.query);
    return hint ? `${quoted(argumentName('query', name, binding))} ${hint}` : [];
  });
}
