import { Body, Controller, Get, Post, Query, UseInterceptors } from '@nestjs/common';
import { NoFilesInterceptor } from '@nestjs/platform-express';
import fc from 'fast-check';
import { Tool } from '../arguments/support.js';
import { startApp } from '../support/app.js';
import { call, modern, send } from '../support/raw.js';

const runs = { seed: 2026, numRuns: 250 };
const THEIRS = 'theirs';
const OMITTED = [['customerId'], ['meta', 'coverUrl'], ['order', 'lines', 'unitPrice']];
const FIXED = [['ownerId'], ['filter', 'tenantId']];

const protections = (spell: (path: string[]) => string) => ({
  omit: OMITTED.map(spell),
  fixed: Object.fromEntries(FIXED.map((path) => [spell(path), 'mine'])),
});
const dotted = protections((path) => path.join('.'));
const bracketed = protections(
  ([first, ...rest]) => first + rest.map((step) => `[${step}]`).join(''),
);

@Controller()
class OpenController {
  @Post('json')
  @Tool(dotted)
  json(@Body() body: object) {
    return body;
  }

  @Post('form')
  @Tool({ ...dotted, consumes: 'application/x-www-form-urlencoded' })
  form(@Body() body: object) {
    return body;
  }

  @Post('multipart')
  @Tool({ ...dotted, consumes: 'multipart/form-data' })
  @UseInterceptors(NoFilesInterceptor())
  multipart(@Body() body: object) {
    return body;
  }

  @Get('dots')
  @Tool(dotted)
  dots(@Query() query: object) {
    return query;
  }

  @Get('brackets')
  @Tool(bracketed)
  brackets(@Query() query: object) {
    return query;
  }

  @Get('text')
  @Tool({ ...dotted, queryStyle: 'json' })
  text(@Query() query: object) {
    return query;
  }
}

/** What a lenient app finds at a path: it parses JSON text, renames keys, and looks into lists. */
function valuesAt(given: unknown, path: string[]): unknown[] {
  if (path.length === 0) return [given];
  let value = given;
  try {
    if (typeof given === 'string') value = JSON.parse(given.trim());
  } catch {
    return [];
  }
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path));
  if (typeof value !== 'object' || value === null) return [];
  const plain = (name: string) => name.replace(/[_\- ]/g, '').toLowerCase();
  return Object.entries(value).flatMap(([key, inner]) => {
    const steps = key.split('.').map(plain);
    const isOnPath = steps.every((step, at) => step === plain(path[at] ?? '?'));
    return isOnPath ? valuesAt(inner, path.slice(steps.length)) : [];
  });
}

const respelled = (name: string) =>
  fc.constantFrom(
    name,
    name,
    name,
    name.toUpperCase(),
    name.replace(/[A-Z]/, (c) => `_${c.toLowerCase()}`),
    name.replace(/[A-Z]/, '-$&'),
    ` ${name}`,
    `${name}s`,
  );

/** How a step is joined to the key before it. `nest` starts a key of its own, inside a value. */
const joints = fc.constantFrom(
  'nest',
  'nest',
  'nest',
  '[$]',
  '[$]',
  '.$',
  '[0][$]',
  '[][$]',
  'x[$]',
  '.x[$]',
  '][$]',
  '[x[$]',
  '[[$]]',
);
const starts = fc.constantFrom('$', '$', '$', '$', '[$]', '[][$]', '[[$]', '.$');
const ends = fc.constantFrom('', '', '', '', '[]', '[0]', '[$ne]', 'x', '[');
const wrappers = fc.constantFrom<(value: unknown) => unknown>(
  (value) => value,
  (value) => value,
  (value) => [value],
  (value) => JSON.stringify(value),
  (value) => `\ufeff${JSON.stringify([value])}`,
  (value) => ({ '': value }),
);

/** An argument that aims at a protected path, at what holds it, or just beside it. */
const attempt = fc
  .constantFrom(...OMITTED, ...FIXED, ['filter'], ['filter', 'state'], ['meta', 'note'], ['title'])
  .chain((path) =>
    fc.tuple(
      starts,
      ends,
      ...path.map((name) => fc.record({ name: respelled(name), joint: joints, wrap: wrappers })),
    ),
  )
  .map(([start, end, first, ...steps]) => {
    const build = (key: string, [step, ...rest]: typeof steps): object => {
      if (!step) return { [key + end]: THEIRS };
      if (step.joint === 'nest') return { [key]: step.wrap(build(step.name, rest)) };
      return build(key + step.joint.replace('$', step.name), rest);
    };
    return build(start.replace('$', first!.name), steps);
  });

describe('no spelling of an argument gets round omit or fixed', () => {
  let url: string;
  beforeAll(async () => {
    const setup = (app: any) => app.set('query parser', 'extended');
    ({ url } = await startApp({ controllers: [OpenController], setup }));
  });

  it.each(['json', 'form', 'multipart', 'dots', 'brackets', 'text'])('in %s', async (tool) => {
    const outcomes = { ran: 0, refused: 0 };
    const holds = fc.asyncProperty(
      fc.array(attempt, { minLength: 1, maxLength: 2 }),
      async (parts) => {
        const { result } = (await send(url, modern(call(tool, Object.assign({}, ...parts))))).json;
        outcomes[result.isError ? 'refused' : 'ran']++;
        if (result.isError)
          return expect(JSON.parse(result.content[0].text).error.status).toBe(400);
        const got = result.structuredContent.result;
        for (const path of OMITTED) expect(valuesAt(got, path)).toEqual([]);
        for (const path of FIXED) expect([...new Set(valuesAt(got, path))]).toEqual(['mine']);
        // In a query, a dotted name is a key of its own.
        if ('filter.tenantId' in got && /dots|text/.test(tool)) return;
        // A list with anything else in it has a part that the fixed value does not narrow.
        for (const holder of [valuesAt(got, ['filter'])].flat(2))
          expect(valuesAt(holder, ['tenantId'])).toContain('mine');
      },
    );
    await fc.assert(holds, runs);
    // Refusing everything, or generating nothing hostile, would pass too.
    expect(Math.min(outcomes.ran, outcomes.refused)).toBeGreaterThan(runs.numRuns / 10);
  });
});
