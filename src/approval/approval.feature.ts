import type { Feature, FeatureParts } from '../invocation/feature.interface.js';
import { prepareClaims } from '../store/claims.js';
import { requireApproval } from './require-approval.step.js';

/** The `confirm` option: the user approves a call before it runs. */
export class ApprovalFeature implements Feature {
  readonly requireApproval = requireApproval;

  constructor(private readonly parts: FeatureParts) {}

  start(): void {
    // Not awaited, so that a store that is down does not hold up the boot.
    void prepareClaims(this.parts.store);
  }
}
