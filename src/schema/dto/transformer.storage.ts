import { ConfigurationError } from '../../common/configuration.error.js';
import { findPeer } from '../../common/load-peer.js';
import type { TransformerStorage } from './transformer.metadata.js';

// class-transformer does not export its metadata storage. It ships three builds, each with its own
// storage: Node loads the first, and a bundler may give the app either of the others.
const BUILDS: readonly (() => Promise<{ defaultMetadataStorage: TransformerStorage }>)[] = [
  // @ts-expect-error The file has no types.
  () => import('class-transformer/cjs/storage.js'),
  // @ts-expect-error The file has no types.
  () => import('class-transformer/esm5/storage.js'),
  // @ts-expect-error The file has no types.
  () => import('class-transformer/esm2015/storage.js'),
];

class Probe {}

/** The storage that the app's decorators write to; `undefined` without class-transformer. */
export async function loadTransformerStorage(): Promise<TransformerStorage | undefined> {
  const peer = await findPeer(() => import('class-transformer'));
  if (!peer) return undefined;
  peer.Exclude()(Probe);
  for (const load of BUILDS) {
    const storage = (await load().catch(() => undefined))?.defaultMetadataStorage;
    if (storage?.getStrategy(Probe) === 'excludeAll') return storage;
  }
  throw new ConfigurationError([
    "Cannot read class-transformer's metadata, so fields with @Exclude() would be published. Make the bundler treat `class-transformer` and `class-transformer/*` alike: both bundled, or both external.",
  ]);
}
