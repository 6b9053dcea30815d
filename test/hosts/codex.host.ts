import type { Host } from './host.interface.js';

const NAMESPACE = 'mcp__tracker';

export const codex: Host = {
  name: 'Codex',
  program: '@openai/codex/bin/codex.js',
  launch: ({ model, url, token }) => ({
    args: ['exec', '--skip-git-repo-check', 'Use the tracker.'],
    env: { MODEL_KEY: 'dummy', TRACKER_TOKEN: token },
    files: {
      '.codex/config.toml': `
        model = "scripted"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false

        [model_providers.scripted]
        name = "scripted"
        base_url = "${model}/v1"
        env_key = "MODEL_KEY"
        wire_api = "responses"

        [mcp_servers.tracker]
        url = "${url}"
        bearer_token_env_var = "TRACKER_TOKEN"
        required = true
        startup_timeout_sec = 60
        default_tools_approval_mode = "approve"
      `,
    },
  }),
  turnPath: /\/responses$/,
  read: ({ tools, input }) => ({
    tools: (tools.find(({ name }: any) => name === NAMESPACE)?.tools ?? []).map(
      ({ name, description, parameters }: any) => ({ name, description, inputSchema: parameters }),
    ),
    results: input
      .filter(({ type }: any) => type === 'function_call_output')
      .map(({ output }: any) =>
        typeof output === 'string' ? output : output.map(({ text }: any) => text).join('\n'),
      )
      .map((text: string) => text.replace(/^Wall time: .*\nOutput:\n/, '')),
  }),
  answer(call, id) {
    const item = call
      ? {
          type: 'function_call',
          call_id: id,
          namespace: NAMESPACE,
          name: call.name,
          arguments: JSON.stringify(call.arguments),
        }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id } },
    ];
  },
};
