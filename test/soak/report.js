const MAX_GROWTH_MB = 10;

export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
export const isGrowth = (bytes) => bytes >= MAX_GROWTH_MB * 1e6;

/** A check is its name, its value, whether it passed, and examples of what did not. */
export const none = (name, items) => [name, items.length, items.length === 0, items];
export const noGrowth = (name, bytes) => [name, megabytes(bytes), !isGrowth(bytes)];

/** Prints the checks, and tells whether all passed. */
export function report(title, checks) {
  console.log(`\n${title}, on Node ${process.version}`);
  for (const [name, value, passed, examples = []] of checks) {
    console.log(`${passed ? 'ok  ' : 'FAIL'} ${name}: ${value}`);
    for (const example of examples.slice(0, 10)) console.log(`       ${example.slice(0, 400)}`);
  }
  return checks.every(([, , passed]) => passed);
}
