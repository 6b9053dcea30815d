import type { ServerExtension } from '@modelcontextprotocol/server';
import type { Feature, FeatureParts, ProtocolBridge } from '../invocation/feature.interface.js';
import { createSkillsExtension } from './sdk-extension.js';
import { VisibleSkills } from './visible-skills.js';

/** Serves a server's skills to the callers whom its authorizer lets see them. */
export class SkillsFeature implements Feature {
  readonly extendsLegacyEra = true;

  constructor(private readonly server: FeatureParts) {}

  sdkExtensions(bridge: ProtocolBridge): ServerExtension[] {
    const { skills } = this.server.catalog;
    return [
      createSkillsExtension(
        (context) => new VisibleSkills(skills, bridge.getCaller(context).grant),
      ),
    ];
  }
}
