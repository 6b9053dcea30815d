import type { Host } from './host.interface.js';

const PREFIX = 'mcp__tracker__';

export const claudeCode: Host = {
  name: 'Claude Code',
  program: '@anthropic-ai/claude-code/cli-wrapper.cjs',
  launch({ model, url, token }) {
    const tracker = { type: 'http', url, headers: { Authorization: `Bearer ${token}` } };
    const servers = [
      '--strict-mcp-config',
      '--mcp-config',
      JSON.stringify({ mcpServers: { tracker } }),
    ];
    return {
      args: ['-p', 'Use the tracker.', ...servers, '--allowedTools', 'mcp__tracker'],
      env: {
        ANTHROPIC_API_KEY: 'dummy',
        ANTHROPIC_BASE_URL: model,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        // Or the model would get only the tools' names.
        ENABLE_TOOL_SEARCH: 'false',
        MCP_TIMEOUT: '60000',
        MCP_CONNECT_TIMEOUT_MS: '60000',
      },
    };
  },
  turnPath: /\/messages$/,
  read: ({ tools, messages }) => ({
    tools: tools
      .filter(({ name }: any) => name.startsWith(PREFIX))
      .map(({ name, description, input_schema }: any) => ({
        name: name.slice(PREFIX.length),
        description,
        inputSchema: input_schema,
      })),
    results: messages
      .flatMap(({ content }: any) => content)
      .filter(({ type }: any) => type === 'tool_result')
      .map(({ content }: any) =>
        typeof content === 'string' ? content : content.map(({ text }: any) => text).join('\n'),
      ),
  }),
  answer(call, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = call
      ? [
          { type: 'tool_use', id, name: PREFIX + call.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(call.arguments) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: 'Done.' },
        ];
    const message = {
      id,
      type: 'message',
      role: 'assistant',
      model: 'scripted',
      content: [],
      usage,
    };
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ];
  },
};
