import { Controller, Get, Headers, NotFoundException, Put, Query } from '@nestjs/common';
import { context, metrics, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { McpTool } from 'nestjs-mcp-controllers';
import { DirectPath } from '../../src/protocol/direct-path.js';
import { adapters } from '../support/adapters.js';
import { resultOf, startApp } from '../support/app.js';
import { call, eventually, message, modernCall, post } from './support.js';

const PARENT = 'b7ad6b7169203331';
const traceIdOf = (digit: number) => String(digit).repeat(32);
const traceparentOf = (digit: number) => `00-${traceIdOf(digit)}-${PARENT}-01`;

@Controller()
class NotesController {
  @Get('notes')
  @McpTool({ name: 'notes' })
  async notes(@Headers('traceparent') traceparent?: string) {
    await new Promise((resolve) => setTimeout(resolve, 5));
    trace.getTracer('app').startSpan('query').end();
    return { traceparent };
  }
  @Get('pages')
  @McpTool({ name: 'pages' })
  pages(@Query('page') page: number = 1) {
    trace.getTracer('app').startSpan('query').end();
    return { items: [{ id: Number(page), text: 'old' }], total: 2 };
  }
  @Put('pages')
  @McpTool({ name: 'save' })
  save(@Query('text') _text: string) {
    trace.getTracer('app').startSpan('query').end();
  }
  @Get('missing')
  @McpTool({ name: 'missing' })
  missing() {
    throw new NotFoundException('secret-text');
  }
  @Get('crash')
  @McpTool({ name: 'crash' })
  crash() {
    throw new Error('secret-text');
  }
}

class Reader extends MetricReader {
  async onShutdown() {}
  async onForceFlush() {}
}

it('takes the direct path and leaves headers alone until OpenTelemetry is set up', async () => {
  const serve = jest.spyOn(DirectPath.prototype, 'serve');
  const { url } = await startApp({ controllers: [NotesController] });
  const headers = { traceparent: traceparentOf(1) };
  expect(resultOf((await call(url, 'notes', headers)).json.result)).toEqual(headers);
  expect(await serve.mock.results[0].value).toMatchObject({ status: 200 });
  serve.mockRestore();
});

describe.each(adapters)('OpenTelemetry on $name', (adapter) => {
  let exporter: InMemorySpanExporter;
  let reader: Reader;
  beforeEach(() => {
    exporter = new InMemorySpanExporter();
    reader = new Reader();
    context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
    propagation.setGlobalPropagator(new W3CTraceContextPropagator());
    trace.setGlobalTracerProvider(
      new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
    );
    metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  });
  afterEach(() => [context, propagation, trace, metrics].forEach((api) => api.disable()));

  const start = (spec = {}) => startApp({ adapter, controllers: [NotesController], ...spec });
  const spanOf = (name: string, digit?: number) =>
    eventually(() => {
      const spans = exporter
        .getFinishedSpans()
        .filter(
          (span) =>
            span.name === name && (!digit || span.spanContext().traceId === traceIdOf(digit)),
        );
      expect(spans).toHaveLength(1);
      return spans[0];
    });
  const expectContinued = async (digit: number, result) => {
    const span = await spanOf('tools/call notes', digit);
    const { spanId } = span.spanContext();
    expect(span.parentSpanContext?.spanId).toBe(PARENT);
    expect((await spanOf('query', digit)).parentSpanContext?.spanId).toBe(spanId);
    expect(resultOf(result).traceparent).toBe(`00-${traceIdOf(digit)}-${spanId}-01`);
  };

  it("continues each caller's trace into the route, from a header or from _meta", async () => {
    const { url } = await start();
    const modern = (params, headers?) => {
      const request = modernCall('notes', params);
      return post(url, request.body, { ...request.headers, ...headers });
    };
    const answers = await Promise.all([
      call(url, 'notes', { traceparent: traceparentOf(1) }),
      post(url, message('tools/call', { name: 'notes', _meta: { traceparent: traceparentOf(2) } })),
      modern({}, { traceparent: traceparentOf(3) }),
      modern({ _meta: { traceparent: traceparentOf(4) } }, { traceparent: traceparentOf(9) }),
    ]);
    for (const [index, { json }] of answers.entries())
      await expectContinued(index + 1, json.result);
  });

  it('gives each call of an MCP session its own trace', async () => {
    const client = await (await start({ mcp: { sessions: true } })).connect({ era: 'legacy' });
    for (const digit of [1, 2]) {
      const _meta = { traceparent: traceparentOf(digit) };
      await expectContinued(digit, await client.callTool({ name: 'notes', _meta }));
    }
  });

  it("keeps the calls of each whole job under that job's span", async () => {
    const client = await (await start({ mcp: { search: true, scripts: true } })).connect();
    const from = { name: 'pages', at: 'items.0.text' };
    const edit = { argument: 'text', from, replace: [{ old: 'old', new: 'new' }] };
    const jobs: [tool: string, args: Record<string, unknown>, span: string][] = [
      ['call_read_tool', { name: 'pages', all: true }, 'pages'],
      ['call_write_tool', { name: 'save', each: [{ text: 'a' }, { text: 'b' }] }, 'save'],
      ['call_write_tool', { name: 'save', edit }, 'save'],
      ['run_script', { script: 'return all("pages")' }, 'run_script'],
      ['run_script', { script: 'await call("pages"); return call("pages")' }, 'run_script'],
    ];
    await Promise.all(
      jobs.map(async ([name, args, span], index) => {
        const _meta = { traceparent: traceparentOf(index + 1) };
        expect((await client.callTool({ name, arguments: args, _meta })).isError).toBeFalsy();
        const { spanId } = (await spanOf(`tools/call ${span}`, index + 1)).spanContext();
        const inner = exporter
          .getFinishedSpans()
          .filter(({ parentSpanContext }) => parentSpanContext?.spanId === spanId);
        expect(inner.map((one) => one.name)).toEqual(['query', 'query']);
      }),
    );
  });

  it("stays under the app's own HTTP span", async () => {
    const inSpan = (request, _, next) =>
      request.url === '/mcp'
        ? trace.getTracer('app').startActiveSpan('POST', (span) => (next(), span.end()))
        : next();
    await call((await start({ setup: (app) => app.use(inSpan) })).url, 'notes');
    const { spanId } = (await spanOf('POST')).spanContext();
    expect((await spanOf('tools/call notes')).parentSpanContext?.spanId).toBe(spanId);
  });

  it('follows the MCP conventions, with no error text and no name of the caller on a metric', async () => {
    const client = await (await start()).connect();
    for (const name of ['notes', 'missing', 'crash']) await client.callTool({ name });
    await expect(client.callTool({ name: 'made_up' })).rejects.toThrow('not found');

    expect(await spanOf('tools/call notes')).toMatchObject({
      kind: SpanKind.SERVER,
      status: { code: SpanStatusCode.UNSET },
      attributes: {
        'mcp.method.name': 'tools/call',
        'mcp.protocol.version': '2026-07-28',
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': 'notes',
        'jsonrpc.request.id': expect.any(String),
        'network.transport': 'tcp',
      },
    });
    for (const name of ['missing', 'crash']) {
      const { status, attributes, events } = await spanOf(`tools/call ${name}`);
      expect([status.code, attributes['error.type']]).toEqual([SpanStatusCode.ERROR, 'tool_error']);
      expect(JSON.stringify([status, attributes, events])).not.toContain('secret-text');
    }

    await spanOf('tools/call');
    const histogram: any = (await reader.collect()).resourceMetrics.scopeMetrics
      .flatMap((scope) => scope.metrics)
      .find(({ descriptor }) => descriptor.name === 'mcp.server.operation.duration');
    expect(histogram.descriptor.unit).toBe('s');
    expect(
      histogram.dataPoints
        .filter(({ attributes }) => attributes['mcp.method.name'] === 'tools/call')
        .map(({ attributes, value }) => [
          attributes['gen_ai.tool.name'],
          attributes['error.type'],
          value.count,
        ]),
    ).toEqual([
      ['notes', undefined, 1],
      ['missing', 'tool_error', 1],
      ['crash', 'tool_error', 1],
      [undefined, undefined, 1],
    ]);
  });
});
