import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** Runs the script of the scenario's name, which prints its cases or a table of its own. */
export function measureByScript(scenario, adapter, { node, dist, rounds }) {
  const script = fileURLToPath(new URL(`${scenario}.js`, import.meta.url));
  const stdio = ['ignore', 'pipe', 'inherit'];
  const printed = JSON.parse(execFileSync(node.path, [script, dist, String(rounds)], { stdio }));
  const cases = Array.isArray(printed) ? printed : [{ table: printed }];
  return cases.map((one) => ({ scenario, adapter, ...one }));
}
