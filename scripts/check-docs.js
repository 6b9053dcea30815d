// Type-checks every `ts` block of the manual, each as a module of its own, and follows its links.
// A `<!-- prelude ... -->` comment right before a block holds declarations that a reader can guess.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tsc } from './tsc.js';

const OUT = `.cache/docs-${process.pid}`;
const EXAMPLE = /(?:<!-- prelude\n((?:(?!-->)[^])*)-->\s*)?^```ts\n([^]*?)^```/gm;
const LINK = /(?:\]\(|<img src=")(?!https?:)([^)#"]*)(?:#([^)]*))?[)"]/g;
const HEADING = /^#+ (.*)/gm;
const CODE_BLOCK = /^```[^]*?^```/gm;

/** A heading's anchor, as GitHub makes it. */
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

const hasAnchor = (file, anchor) =>
  [...readFileSync(file, 'utf8').matchAll(HEADING)].some(([, text]) => anchorOf(text) === anchor);

const named = process.argv.slice(2);
const all = [...readdirSync('.'), ...readdirSync('docs').map((name) => `docs/${name}`)];
const pages = named.length > 0 ? named : all.filter((name) => name.endsWith('.md'));

mkdirSync(OUT, { recursive: true });
let examples = 0;
for (const page of pages) {
  const text = readFileSync(page, 'utf8');
  for (const { 1: prelude = '', 2: code, index } of text.matchAll(EXAMPLE)) {
    const line = text.slice(0, index).split('\n').length;
    writeFileSync(`${OUT}/${page.replace(/\W/g, '-')}-${line}.ts`, `${prelude}${code}export {};\n`);
    examples++;
  }
  for (const [, target, anchor] of text.replace(CODE_BLOCK, '').matchAll(LINK)) {
    const file = target ? join(dirname(page), target) : page;
    if (existsSync(file) && (!anchor || hasAnchor(file, anchor))) continue;
    console.error(`${page}: broken link to ${target}${anchor ? `#${anchor}` : ''}`);
    process.exitCode = 1;
  }
}

const compilerOptions = {
  noEmit: true,
  declaration: false,
  emitDecoratorMetadata: false,
  strictPropertyInitialization: false,
  noImplicitOverride: false,
  rootDir: '../..',
  paths: {
    'nestjs-mcp-controllers': ['../../src/index.ts'],
    'nestjs-mcp-controllers/*': ['../../src/*/index.ts'],
  },
};
writeFileSync(
  `${OUT}/tsconfig.json`,
  JSON.stringify({ extends: '../../tsconfig.json', compilerOptions, include: ['.'] }),
);
writeFileSync(`${OUT}/package.json`, '{"type":"module"}');
process.on('exit', () => rmSync(OUT, { recursive: true }));
tsc('-p', OUT);
console.log(`${examples} examples compile.`);
