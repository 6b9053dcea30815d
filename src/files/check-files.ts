import type { FeatureCheck } from '../catalog/catalog.interface.js';

/** Finds the boot warnings for tools that take files. */
export const checkFiles: FeatureCheck = ({ tools }, { store, isSecretRandom }) => ({
  warnings: [...tools.values()]
    .filter(({ signature }) => signature.takesFiles && store && isSecretRandom)
    .map((entry) => ({
      kind: 'upload-needs-secret',
      entry,
      text: 'its upload URLs are unknown to other replicas and after a restart. Set one `confirmation.secret` for all.',
    })),
});
