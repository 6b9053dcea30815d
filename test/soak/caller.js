import { Agent, request } from 'node:http';

// Node accepts one connection in each turn of its loop, so on a busy machine a new one waits long.
const DEADLINE_MS = 120_000;
const MODERN = '2026-07-28';
const clientInfo = { name: 'soak', version: '1.0.0' };

export class Unanswered extends Error {}
export class Crossed extends Error {}

const messagesIn = (text) =>
  /^[[{]/.test(text)
    ? [JSON.parse(text)].flat()
    : Array.from(text.matchAll(/^data: (.+)$/gm), ([, data]) => JSON.parse(data));

/** One tenant's client, which has one call in flight. */
export class Caller {
  #agent = new Agent({ keepAlive: true });
  #session;

  constructor(origin, number) {
    this.origin = origin;
    this.number = number;
    this.tenant = `tenant-${number}`;
  }

  /**
   * `meddle` runs once the request is sent and `onData` once the answer begins. Both can hang up.
   * With `unread`, a success gives only its status and `hangUp`, and its body is never read.
   */
  post(path, body, { method = 'POST', headers, meddle, onData, unread } = {}) {
    return new Promise((resolve, reject) => {
      const fail = (error) => reject(new Unanswered(error.message));
      const outgoing = request(this.origin + path, {
        method,
        agent: this.#agent,
        headers: {
          'content-type': 'application/json',
          authorization: `Bearer ${this.tenant}`,
          ...headers,
        },
      });
      const timer = setTimeout(
        () => outgoing.destroy(new Error(`Nothing in ${DEADLINE_MS} ms`)),
        DEADLINE_MS,
      );
      const hangUp = () => {
        resolve();
        outgoing.destroy();
      };
      outgoing.on('close', () => clearTimeout(timer)).on('error', fail);
      outgoing.on('response', (response) => {
        if (unread && response.statusCode === 200) {
          clearTimeout(timer);
          response.on('error', fail);
          return resolve({ status: 200, hangUp });
        }
        const chunks = [];
        response
          .on('data', (chunk) => chunks.push(chunk) === 1 && onData?.(hangUp))
          .on('error', fail);
        response.on('end', () => {
          const messages = messagesIn(Buffer.concat(chunks).toString());
          resolve({
            status: response.statusCode,
            headers: response.headers,
            messages,
            ...messages.at(-1),
          });
        });
      });
      const isRaw = typeof body === 'string' || Buffer.isBuffer(body);
      outgoing.end(isRaw ? body : JSON.stringify(body), () => meddle?.(hangUp));
    });
  }

  // Every caller uses the same id, so that a mix-up cannot hide behind it.
  legacy(method, params, options, path = '/mcp') {
    return this.post(path, { jsonrpc: '2.0', id: 1, method, params }, options);
  }

  modern(method, params = {}, options) {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientInfo': clientInfo,
      'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
      ...params._meta,
    };
    const name = params.name ?? params.uri ?? params.taskId;
    const headers = {
      'mcp-protocol-version': MODERN,
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
    };
    return this.legacy(method, { ...params, _meta }, { ...options, headers });
  }

  /** The headers of an MCP session. Old ones are abandoned, and so evicted in time. */
  async session({ renew = false } = {}) {
    if (this.#session && !renew) return this.#session;
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo };
    const { headers } = await this.legacy('initialize', params, {}, '/sessions');
    return (this.#session = { 'mcp-session-id': headers['mcp-session-id'] });
  }

  async inSession(method, params, options) {
    const send = (headers) => this.legacy(method, params, { ...options, headers }, '/sessions');
    const answer = await send(await this.session());
    return answer.status === 404 ? send(await this.session({ renew: true })) : answer;
  }

  close() {
    this.#agent.destroy();
  }
}
