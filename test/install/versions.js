// The versions that the install checks take from package.json, so that a new range is checked too.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

const read = (path) => readFileSync(path, 'utf8');
const { dependencies, peerDependencies } = JSON.parse(read('package.json'));

const program = readdirSync('test/install/peers').map((name) => read(`test/install/peers/${name}`));
for (const peer of Object.keys(peerDependencies)) {
  assert.ok(program.join().includes(`'${peer}'`), `Make test/install/peers/ use '${peer}'.`);
}

/** Each peer at its range, and Nest at one major. */
export const newestPeers = (major) =>
  Object.entries(peerDependencies).map(
    ([name, range]) => `${name}@${name.startsWith('@nestjs/') ? major : range}`,
  );

/**
 * Sets of ranges with one alternative each: the first of every range, then the second, and so on.
 * A range with fewer alternatives stays at its last.
 */
export function alternatives() {
  const split = Object.entries({ ...dependencies, ...peerDependencies }).map(([name, range]) => [
    name,
    range.split(' || '),
  ]);
  const length = Math.max(...split.map(([, ranges]) => ranges.length));
  return Array.from({ length }, (_, index) =>
    Object.fromEntries(split.map(([name, ranges]) => [name, ranges[index] ?? ranges.at(-1)])),
  );
}

/** Asks the registry, since the version that a range names may never have been published. */
export function lowestOf(name, range) {
  const answer = execFileSync('npm', ['view', `${name}@${range}`, 'version', '--json', '--silent']);
  const versions = [JSON.parse(answer)].flat();
  return `${name}@${versions.sort(new Intl.Collator('en', { numeric: true }).compare)[0]}`;
}
