import { existsSync, readFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';

const RECIPE = 'See "Bundled apps" in node_modules/nestjs-mcp-controllers/docs/cli.md.';

/** Whether webpack or Rspack wrote the file. */
export const isBundle = (file: string): boolean =>
  /\b__(?:webpack|rspack)_(?:require|exports|modules)/.test(readFileSync(file, 'utf8'));

/** A bundle's own copy of Nest is out of the probe's reach, so nothing could keep it from starting. */
export function explainBundledNest(file: string): string | undefined {
  const hasOwnNest = /\bNestFactoryStatic\s*(?:\{|=\s*class\b)/.test(readFileSync(file, 'utf8'));
  return hasOwnNest
    ? `${file} has Nest bundled into it. Build the root module with its packages left external, and pass that. ${RECIPE}`
    : undefined;
}

/** What to pass in place of a file that does not export the app. */
export function suggestRootModule(file: string): string {
  const sibling = join(dirname(file), `app.module${extname(file)}`);
  if (sibling !== join(file) && existsSync(sibling)) return `Pass ${sibling} instead.`;
  return isBundle(file)
    ? `Add the root module to the bundler's entries, and pass the file that it writes for that. ${RECIPE}`
    : 'Pass the file of the root module, such as dist/app.module.js.';
}
