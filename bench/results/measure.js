import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** Runs the script of the scenario's name, which prints its own table. */
export function measureByScript(scenario, _adapter, { node, dist }) {
  const script = fileURLToPath(new URL(`${scenario}.js`, import.meta.url));
  const printed = execFileSync(node.path, [script, dist], { stdio: ['ignore', 'pipe', 'inherit'] });
  return [{ scenario, table: JSON.parse(printed) }];
}
