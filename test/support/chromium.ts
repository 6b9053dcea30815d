import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

/** Skips its tests where there is no `chromium` on the PATH. */
export const describeWithChromium = executablePath ? describe : describe.skip;

let browser: Promise<Browser> | undefined;
afterEach(async () => {
  for (const context of (await browser)?.contexts() ?? []) await context.close();
});
afterAll(async () => (await browser)?.close());

/** A headless page with cookies of its own. It is closed when the test ends. */
export async function openPage(options?: Parameters<Browser['newPage']>[0]) {
  browser ??= chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
  return (await browser).newPage(options);
}
