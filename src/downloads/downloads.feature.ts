import type { Step } from '../invocation/call.js';
import type { Feature, FeatureParts } from '../invocation/feature.interface.js';
import type { Platform } from '../platforms/platform.interface.js';
import { DownloadEndpoint } from './download-endpoint.js';
import { DownloadStore } from './download-store.js';
import { OfferDownload } from './offer-download.step.js';

/** Gives a result that is over `resultBudget` as a URL: the step that stores it, and the endpoint that serves it. */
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
    if (platform) this.endpoint.mount(platform);
  }
}
