export const PORTABLE_NAME = /^[A-Za-z0-9_.-]{1,64}$/;

/** The name under which hosts accept a field: `page[size]` becomes `page_size`. */
export function portableName(name: string): string {
  if (PORTABLE_NAME.test(name)) return name;
  const unaccented = name.normalize('NFKD').replace(/\p{M}/gu, '');
  const words = unaccented.match(/[A-Za-z0-9_.-]+/g) ?? ['field'];
  return words.join('_').slice(0, 58);
}

/** Gives each published field a unique name that hosts accept. An acceptable name never changes. */
export function nameArguments<Field extends { name: string; hidden?: unknown }>(
  fields: readonly Field[],
): Map<string, Field> {
  const taken = new Set(fields.map(({ name }) => name));
  const named = new Map<string, Field>();
  for (const field of fields) {
    if (field.hidden || field.name === '__proto__') continue;
    const base = portableName(field.name);
    let name = base;
    for (let n = 2; name !== field.name && taken.has(name); n++) name = `${base}_${n}`;
    taken.add(name);
    named.set(name, field);
  }
  return named;
}
