const OPENING = '([{';
const CLOSING = ')]}';
const NAME = /^[\w$]+/;

/**
 * Returns a method's source with the parameter at `index` renamed to `name`. Each key destructured
 * from it is appended as `name.key`. This is a heuristic, to be used only for warnings.
 */
export function codeWithParameter(method: () => unknown, index: number, name: string): string {
  const code = String(method);
  const parameter = parameterList(code)[index]?.trim() ?? '';
  const own = NAME.exec(parameter)?.[0].replaceAll('$', '\\$');
  const renamed = own ? code.replace(new RegExp(`(?<![\\w$.])${own}(?![\\w$])`, 'g'), name) : code;
  const destructuring = new RegExp(`\\{([^{}]*)\\}\\s*=\\s*${name}(\\.\\w+)?(?![\\w$.[(])`, 'g');
  const patterns = [...renamed.matchAll(destructuring)].map(([, keys, path]) => [keys, path]);
  if (parameter.startsWith('{')) patterns.push([parameter.slice(1)]);
  const reads = patterns.flatMap(([keys, path = '']) =>
    keys!.split(',').map((key) => `${name}${path}.${/[\w$-]+/.exec(key)?.[0]}`),
  );
  return [renamed, ...reads].join(';');
}

function parameterList(code: string): string[] {
  const parameters = [''];
  let depth = 0;
  for (const character of code.slice(code.indexOf('(') + 1)) {
    if (OPENING.includes(character)) depth++;
    else if (CLOSING.includes(character) && depth-- === 0) break;
    if (character === ',' && depth === 0) parameters.push('');
    else parameters[parameters.length - 1] += character;
  }
  return parameters;
}
