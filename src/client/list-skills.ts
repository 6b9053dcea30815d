import type { Operation } from './connection/connector.js';
import type { McpListedSkill } from './mcp-client.interface.js';

/** The SDK's extension is experimental, so its types stay in this file. */
export const listSkills: Operation<McpListedSkill[]> = async (sdk, request) => {
  const { SkillsClient } = await import('@modelcontextprotocol/client/ext/skills');
  const client = new SkillsClient(sdk);
  if (!client.supported) return [];
  const { skills } = await client.list({}, request);
  return skills.map(({ uri, frontmatter: { name, description }, resources }) => ({
    name,
    description,
    uri,
    files: resources === 'dynamic' ? [] : resources.map((file) => file.uri),
  }));
};
