import type { Client } from '@modelcontextprotocol/client';
import { AppBridge, getToolUiResourceUri } from '@modelcontextprotocol/ext-apps/app-bridge';
import { openPage } from '../support/chromium.js';

// What the extension tells hosts to allow a view that declares no domains.
const CSP = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";

const PAGE = `<meta http-equiv="Content-Security-Policy" content="${CSP}">
<body style="margin: 0"><iframe sandbox="allow-scripts" style="width: 100%; border: 0"></iframe>
<script>
  const frame = document.querySelector('iframe');
  addEventListener('message', ({ data }) => toHost(data));
  window.toView = (message) => frame.contentWindow.postMessage(message, '*');
  window.load = (html) => (frame.srcdoc = html);
  window.resize = (height) => (frame.height = height);
</script>`;

/**
 * Calls a tool and shows its view, as a host does. The view runs in a sandboxed frame in Chromium;
 * the official bridge runs here, beside the client, and the page passes their messages on.
 */
export async function showView(
  client: Client,
  name: string,
  args: Record<string, unknown>,
  width = 780,
) {
  const tool = (await client.listTools()).tools.find((one) => one.name === name)!;
  const [resource] = (await client.readResource({ uri: getToolUiResourceUri(tool)! })).contents;

  const page = await openPage({ viewport: { width, height: 400 } });
  const inPage = (method: string, value: any) =>
    page.evaluate(([key, sent]) => void (globalThis as any)[key](sent), [method, value]);
  const transport: any = {
    async start() {},
    async close() {},
    send: (message: object) => inPage('toView', message),
  };
  await page.exposeFunction('toHost', (message: object) => transport.onmessage(message));
  await page.setContent(PAGE);

  const host = { name: 'test', version: '1.0.0' };
  const hostContext = { theme: 'light' as const };
  const bridge = new AppBridge(client, host, { serverTools: {} }, { hostContext });
  bridge.onsizechange = ({ height }) => void inPage('resize', height).catch(() => {});
  const initialized = new Promise((done) => (bridge.oninitialized = done));
  await bridge.connect(transport);
  await inPage('load', (resource as any).text);
  await initialized;
  await bridge.sendToolInput({ arguments: args });
  await bridge.sendToolResult(await client.callTool({ name, arguments: args }));
  return { page, view: page.frameLocator('iframe'), bridge, resource };
}
