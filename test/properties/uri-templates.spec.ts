import fc from 'fast-check';
import expander from 'url-template';
import { UriTemplate } from '../../src/catalog/uri-template.js';

const RUNS = { seed: 6570, numRuns: 2_000 };

const textOf = (characters: string[], minLength = 0) =>
  fc.string({ unit: fc.constantFrom(...characters), minLength, maxLength: 4 });
const expand = (template: string, values: object) => expander.parse(template).expand(values);

const expression = fc.record({
  operator: fc.constantFrom('', '', '+', '#', '.', '/', ';', '?', '&'),
  modifiers: fc.array(fc.constantFrom('', '', '', '*', ':2'), { minLength: 1, maxLength: 2 }),
  after: fc.constantFrom(
    '',
    '',
    '/',
    '/',
    '-',
    '_rows/',
    '.json',
    '.',
    ',',
    '?q=',
    '&k=',
    ':',
    'é',
    '|',
  ),
});

/** A template that boots, and values for it. */
function examples(characters: string[]) {
  const value = (min: number) => textOf(characters, min);
  const list = (min: number) => fc.array(value(min), { minLength: 1, maxLength: 3 });
  return fc
    .array(expression, { minLength: 1, maxLength: 4 })
    .chain((expressions) => {
      let source = 's://h/';
      const values: Record<string, fc.Arbitrary<unknown>> = {};
      for (const [index, { operator, modifiers, after }] of expressions.entries()) {
        const inPath = !/[?#]/.test(source);
        const specs = modifiers.map((modifier, at) => {
          const name = `v${index}${at}`;
          const isRequired = inPath && at === 0 && ['', '+'].includes(operator);
          const min = isRequired || (inPath && operator === '/') ? 1 : 0;
          const given = modifier === ':2' ? value(min) : fc.oneof(value(min), list(min));
          // Only the last expression's value may hold a bare `?` or `#`.
          const isLimited = operator === '+' && index < expressions.length - 1;
          const allowed = given.filter((one) => !isLimited || !/[?#]/.test(String(one)));
          values[name] = isRequired ? allowed : fc.option(allowed, { nil: undefined });
          return name + modifier;
        });
        source += `{${operator}${specs.join(',')}}${after}`;
      }
      return fc.record({ source: fc.constant(source), values: fc.record(values) });
    })
    .filter(({ source }) => boots(source));
}

function boots(source: string) {
  try {
    return Boolean(new UriTemplate(source));
  } catch {
    return false;
  }
}

it('matches every expansion of a template that boots', () => {
  const characters = [...Array.from('ab1-_~ é漢/?#&=;,:@+!'), 'x.y', '%z', '_rows'];
  fc.assert(
    fc.property(examples(characters), ({ source, values }) => {
      const uri = expand(source, values);
      // A `.` or `..` segment is refused on purpose, and a prefix or `{.x}` can make one.
      fc.pre(!/(\/|%2F|[.,])\.|\.(\/|%2F|$|[?#;&,])/.test(uri));
      expect([uri, new UriTemplate(source).match(uri)]).toEqual([uri, expect.any(Object)]);
    }),
    RUNS,
  );
});

it.each([
  'db://{table}_rows/{id}',
  's://x?q={q}{&p}',
  's://x?q={q}&r={r}{&p,s}{#part}',
  's://{a}{/b}{;c,d}{?e}{&f}',
  's://{a,b}/{c}:{d}@{e}',
])('gives back the values that %s was expanded with', (source) => {
  const template = new UriTemplate(source);
  const value = textOf([...Array.from('ab-_~ é/?#&=;,:@+%'), 'x.y', '_rows'], 1);
  const values = fc.record(Object.fromEntries(template.variables.map((name) => [name, value])));
  fc.assert(
    fc.property(values, (given) => {
      expect(template.match(expand(source, given))).toEqual({ ...given });
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 10 },
  );
});

it.each([
  ['repo://{+project}/{+path}{/rest*}', 'repo://', 'a/'],
  ['a://{a}-{b}-{c}-{d}', 'a://', '-x'],
  ['a://{a}{.b*}{.c*}{;d*}', 'a://', 'x.'],
])('reads %s in a number of steps that is linear in the URI', (source, start, piece) => {
  const template = new UriTemplate(source);
  const stepsFor = (count: number) => {
    const test = jest.spyOn(RegExp.prototype, 'test');
    const variables = template.match(`${start}${piece.repeat(count)}?`);
    const steps = test.mock.calls.length;
    test.mockRestore();
    expect(variables).toBeUndefined();
    return steps;
  };
  const steps = stepsFor(200);
  expect(steps).toBeGreaterThan(200);
  expect(stepsFor(2_000)).toBeLessThan(11 * steps);
});
