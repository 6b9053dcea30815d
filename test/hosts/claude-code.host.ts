import type { Host } from './host.interface.js';

const PREFIX = 'mcp__tracker__';

export const claudeCode: Host = {
  name: 'Claude Code',
  program: '@anthropic-ai/claude-code/cli-wrapper.cjs',
  launch({ model, url, token }) {
    const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
    const config = JSON.stringify({ mcpServers: { tracker: { type: 'http', url, headers } } });
    const servers = ['--strict-mcp-config', '--mcp-config', config];
    return {
      args: ['-p', 'Use the tracker.', ...servers, '--allowedTools', 'mcp__tracker'],
      // For `mcp login`.
      files: { '.claude.json': config },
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
  signInArgs: ['mcp', 'login', 'tracker'],
  signsInAtTerminal: true,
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
  answer(calls, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const blocks: object[][] = calls.map((call, index) => [
      { type: 'tool_use', id: `${id}_${index}`, name: PREFIX + call.name, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(call.arguments) },
    ]);
    if (calls.length === 0)
      blocks.push([
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'Done.' },
      ]);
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
      ...blocks.flatMap(([block, delta], index) => [
        { type: 'content_block_start', index, content_block: block },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: calls[0] ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ];
  },
};
