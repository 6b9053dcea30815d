import type { Step } from '../invocation/call.js';
import type { Feature, FeatureParts } from '../invocation/feature.interface.js';
import type { Platform } from '../platforms/platform.interface.js';
import { mountTokenEndpoint } from '../transport/token-urls.js';
import { SendFiles } from './send-files.step.js';
import { UploadEndpoint } from './upload-endpoint.js';
import { UploadStore } from './upload-store.js';

/** File arguments: the step that puts files into a request, and the URLs that agents upload to. */
export class FilesFeature implements Feature {
  readonly sendFiles: Step;
  private readonly endpoint: UploadEndpoint;

  constructor({ store, settings }: FeatureParts) {
    const uploads = new UploadStore(store.records, settings);
    this.sendFiles = new SendFiles(uploads);
    this.endpoint = new UploadEndpoint(uploads, settings);
  }

  start(platform: Platform | undefined): void {
    if (platform) mountTokenEndpoint(platform, this.endpoint);
  }
}
