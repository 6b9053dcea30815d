import type { AlwaysTrue, Place } from '../binding/binding.interface.js';
import type { FoundAlwaysTrue } from './always-true.js';
import type { Reservation } from './reserve-fields.js';
import type { SignatureContext } from './signature-context.js';

/**
 * Warns of each always-true boolean that is sent as text, and stops the boot if `fixed` may set
 * one to `false`. Returns those that the agent can send.
 */
export function reportAlwaysTrue(
  found: readonly FoundAlwaysTrue[],
  { taken, fixed }: Reservation,
  { cache, warn, problems }: SignatureContext,
): AlwaysTrue[] {
  const open: AlwaysTrue[] = [];
  for (const { place, path, label, advice } of found) {
    const isAt = (its: Place, steps: readonly { name: string }[]): boolean =>
      its === place && steps.every(({ name }, index) => path[index]?.name === name);
    const text = `\`false\` for ${label} arrives as \`true\`, as over HTTP, since ${advice}`;
    const { textual } = path[0]!;
    const { value } =
      fixed.find(({ targets }) => targets.some((one) => isAt(one.place, one.path))) ?? {};
    if (textual && (value === false || typeof value === 'function'))
      problems.push(`\`fixed\` may give \`false\`, and ${text}`);
    if (taken.some((one) => isAt(one.place, one.steps))) continue;
    open.push({ place, path });
    if (textual && !cache.warned.has(text)) warn('false-as-true', text);
    if (textual) cache.warned.add(text);
  }
  return open;
}
