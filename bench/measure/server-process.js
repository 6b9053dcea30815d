import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent } from 'node:http';
import { fileURLToPath } from 'node:url';

const SERVER = fileURLToPath(new URL('../app/server.js', import.meta.url));

/**
 * Starts `app` (`rest`, `peer`, or one with this package's module) and resolves once it listens.
 * `command` runs it in place of plain Node.
 */
export async function startServer({ node, dist, baseline, command = [node.path] }, config) {
  const hasModule = !['rest', 'peer'].includes(config.app);
  const build = config.app === 'baseline' ? baseline : dist;
  const argument = JSON.stringify({ ...config, dist: hasModule ? build : undefined });
  const child = fork(SERVER, [argument], {
    execPath: command[0],
    execArgv: [...command.slice(1), '--expose-gc'],
    env: { ...process.env, NODE_ENV: 'production' },
  });
  const exited = once(child, 'exit');
  const died = exited.then(() => Promise.reject(new Error(`The server exited: ${argument}`)));
  const answer = async () => {
    const message = once(child, 'message', { signal: AbortSignal.timeout(300_000) });
    return (await Promise.race([message, died]))[0].value;
  };
  const agent = new Agent({ keepAlive: true });
  return {
    ...(await answer()),
    agent,
    pid: child.pid,
    ask(command) {
      child.send(command);
      return answer();
    },
    async stop() {
      agent.destroy();
      child.kill();
      await exited;
    },
  };
}
