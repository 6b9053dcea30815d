import type { Host } from './host.interface.js';

const NAMESPACE = 'mcp__tracker';

export const codex: Host = {
  name: 'Codex',
  program: '@openai/codex/bin/codex.js',
  launch: ({ model, url, token }) => ({
    args: ['exec', '--skip-git-repo-check', 'Use the tracker.'],
    env: { MODEL_KEY: 'dummy', TRACKER_TOKEN: token ?? '' },
    files: {
      '.codex/config.toml': `
        model = "scripted"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        mcp_oauth_credentials_store = "file"

        [model_providers.scripted]
        name = "scripted"
        base_url = "${model}/v1"
        env_key = "MODEL_KEY"
        wire_api = "responses"

        [mcp_servers.tracker]
        url = "${url}"
        ${token ? 'bearer_token_env_var = "TRACKER_TOKEN"' : ''}
        supports_parallel_tool_calls = true
        required = true
        startup_timeout_sec = 60
        default_tools_approval_mode = "approve"
      `,
    },
  }),
  signInArgs: ['mcp', 'login', 'tracker'],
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
  answer(calls, id) {
    const items: object[] = calls.map((call, index) => ({
      type: 'function_call',
      call_id: `${id}_${index}`,
      namespace: NAMESPACE,
      name: call.name,
      arguments: JSON.stringify(call.arguments),
    }));
    const content = [{ type: 'output_text', text: 'Done.' }];
    if (calls.length === 0) items.push({ type: 'message', role: 'assistant', content });
    return [
      { type: 'response.created', response: { id } },
      ...items.map((item) => ({ type: 'response.output_item.done', item })),
      { type: 'response.completed', response: { id } },
    ];
  },
};
