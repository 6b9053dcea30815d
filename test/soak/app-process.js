import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import ts from 'typescript';

const compilerOptions = {
  target: 'es2023',
  module: 'esnext',
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
};

/** Runs an app in a process of its own. If that ends before `close()`, so does the soak. */
export async function startApp(source, { args = [], flags = [] } = {}) {
  // The app imports the package by its name, and so gets dist/.
  const script = `.cache/soak-${randomUUID()}.js`;
  mkdirSync('.cache', { recursive: true });
  writeFileSync(script, ts.transpile(readFileSync(source, 'utf8'), compilerOptions));
  const app = fork(script, args, { execArgv: ['--expose-gc', ...flags] });
  const onEarlyExit = (code, signal) => {
    throw new Error(`The app ${args.join(' ')} ended early, with ${signal ?? code}.`);
  };
  app.on('exit', onEarlyExit);
  process.on('exit', () => {
    app.kill();
    rmSync(script, { force: true });
  });
  const [origins] = await once(app, 'message');

  return {
    origins,
    /** The app's figures, after forced collections. */
    async stats() {
      app.send('stats');
      return (await once(app, 'message'))[0];
    },
    /** Has the app write a heap snapshot, and gives its path. */
    async snapshot() {
      app.send('snapshot');
      return (await once(app, 'message'))[0];
    },
    /** Has the app call `app.close()`, and tells whether its process then ends by itself. */
    close(withinMs) {
      app.off('exit', onEarlyExit).disconnect();
      return once(app, 'exit', { signal: AbortSignal.timeout(withinMs) }).then(
        ([code]) => code === 0,
        () => false,
      );
    },
  };
}
