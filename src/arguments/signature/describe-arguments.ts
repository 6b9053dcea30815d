import type { Place } from '../binding/binding.interface.js';
import { findMatches, noSuchField, withField } from './field-paths.js';
import type { PlaceShapes } from './read-places.js';
import type { SignatureContext } from './signature-context.js';

/** Applies `argumentDescriptions` to copies of the fields, so that other tools are not affected. */
export function describeArguments(
  shapes: PlaceShapes,
  { options, problems }: SignatureContext,
): void {
  const descriptions = Object.entries(options.argumentDescriptions ?? {});
  if (descriptions.length > 0 && options.inputJsonSchema) {
    problems.push(
      '`argumentDescriptions` has no effect beside `inputJsonSchema`. Put the descriptions there.',
    );
    return;
  }
  for (const [path, description] of descriptions) {
    const matches = findMatches(path, shapes);
    // Where the arguments are nested, a place is an argument too.
    const whole = shapes.get(path as Place);
    if (whole && !matches[0]?.steps[0]?.field) shapes.set(path as Place, { ...whole, description });
    else if (matches.length === 0) problems.push(noSuchField('argumentDescriptions', path, shapes));
    else {
      for (const { place, steps } of matches) {
        const described = withField(shapes.get(place)!, steps, (field) => ({
          ...field,
          shape: { ...field.shape, description },
        }));
        shapes.set(place, described);
      }
    }
  }
}
