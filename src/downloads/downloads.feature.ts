import type { Step } from '../invocation/call.js';
import type { Feature, FeatureParts } from '../invocation/feature.interface.js';
import type { Platform } from '../platforms/platform.interface.js';
import { mountTokenEndpoint } from '../transport/token-urls.js';
import { DownloadEndpoint } from './download-endpoint.js';
import { DownloadStore } from './download-store.js';
import { OfferDownload } from './offer-download.step.js';

/** Download URLs: the step that stores a result over `resultBudget`, and the endpoint that serves it. */
export class DownloadsFeature implements Feature {
  readonly offerDownload: Step;
  private readonly endpoint: DownloadEndpoint;

  constructor(
    { store, settings }: FeatureParts,
    isAgentConnected: (id: string) => Promise<boolean>,
  ) {
    const downloads = new DownloadStore(store.records, settings);
    this.offerDownload = new OfferDownload(downloads, settings);
    this.endpoint = new DownloadEndpoint(downloads, settings, isAgentConnected);
  }

  start(platform: Platform | undefined): void {
    if (platform) mountTokenEndpoint(platform, this.endpoint);
  }
}
