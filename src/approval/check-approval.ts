import type { FeatureCheck } from '../catalog/catalog.interface.js';

/** Finds the boot warnings for tools that have `confirm`. */
export const checkApproval: FeatureCheck = ({ tools }, { sessions, login }) => ({
  warnings: [...tools.values()]
    .filter(({ options }) => options.confirm && !sessions && !login)
    .map((entry) => ({
      kind: 'confirm-needs-sessions',
      entry,
      text: 'it has `confirm`, and 2025-era HTTP clients cannot be asked without an MCP session. Set `sessions: true`.',
    })),
});
