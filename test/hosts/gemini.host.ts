import type { Host } from './host.interface.js';

const PREFIX = 'mcp_tracker_';

export const gemini: Host = {
  name: 'Gemini CLI',
  program: '@google/gemini-cli/bundle/gemini.js',
  launch: ({ model, url, token }) => ({
    args: ['-m', 'gemini-2.5-flash', '-p', 'Use the tracker.'],
    env: { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: model },
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
        privacy: { usageStatisticsEnabled: false },
        mcpServers: {
          tracker: {
            type: 'http',
            url,
            ...(token
              ? { headers: { Authorization: `Bearer ${token}` } }
              : { oauth: { enabled: true } }),
            trust: true,
          },
        },
      }),
    },
  }),
  // It has no command for this, and signs in when it first connects.
  signInArgs: ['-m', 'gemini-2.5-flash', '-p', 'Hello.'],
  signInQuestion: 'Do you want to continue?',
  turnPath: /:streamGenerateContent$/,
  read: ({ tools, contents }) => ({
    tools: tools
      .flatMap(({ functionDeclarations }: any) => functionDeclarations)
      .filter(({ name }: any) => name.startsWith(PREFIX))
      .map(({ name, description, parametersJsonSchema }: any) => ({
        name: name.slice(PREFIX.length),
        description,
        inputSchema: parametersJsonSchema,
      })),
    results: contents
      .flatMap(({ parts }: any) => parts)
      .filter(({ functionResponse }: any) => functionResponse)
      .map(({ functionResponse: { response } }: any) => response.output ?? response.error)
      .map((text: string) => text.replace(/<untrusted_context>\n|\n<\/untrusted_context>/g, '')),
  }),
  answer(calls) {
    const parts: object[] = calls.map((call) => ({
      functionCall: { name: PREFIX + call.name, args: call.arguments },
    }));
    if (calls.length === 0) parts.push({ text: 'Done.' });
    return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] }];
  },
};
