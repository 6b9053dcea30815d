const NOT_FOUND = new Set(['ERR_MODULE_NOT_FOUND', 'MODULE_NOT_FOUND']);

/** Loads an optional peer dependency, or returns `undefined` if it is not installed. */
export async function findPeer<T>(load: () => Promise<T>): Promise<T | undefined> {
  try {
    return await load();
  } catch (error) {
    if (NOT_FOUND.has((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** Loads an optional peer dependency that `feature` cannot work without. */
export async function loadPeer<T>(
  name: string,
  feature: string,
  load: () => Promise<T>,
): Promise<T> {
  const peer = await findPeer(load);
  if (peer === undefined) {
    throw new Error(`${feature} needs the package ${name}. Install it: npm install ${name}`);
  }
  return peer;
}
