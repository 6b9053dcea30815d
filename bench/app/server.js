// One side of the benchmark, in a process of its own. The parent reads its meters over IPC.
import { register } from 'node:module';

const config = JSON.parse(process.argv[2]);

const ADAPTERS = {
  express: async () => new (await import('@nestjs/platform-express')).ExpressAdapter(),
  fastify: async () => new (await import('@nestjs/platform-fastify')).FastifyAdapter(),
};

let inspector;
const commands = {
  cpu() {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
  heap() {
    // The second pass frees the buffers that the first found dead.
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  },
  async startProfile() {
    inspector = new (await import('node:inspector/promises')).Session();
    inspector.connect();
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.setSamplingInterval', { interval: 250 });
    await inspector.post('Profiler.start');
  },
  stopProfile: async () => (await inspector.post('Profiler.stop')).profile,
};

process.on('disconnect', () => process.exit());
if (config.profileBoot) await commands.startProfile();
if (config.app === 'peer') register('./microservices.hooks.js', import.meta.url);

await import('reflect-metadata');
const APPS = {
  peer: './peer.app.js',
  operations: '../search/operations.app.js',
  shop: '../jobs/shop.app.js',
};
const { createApp } = await import(APPS[config.app] ?? './rest.app.js');
const app = await createApp(await ADAPTERS[config.adapter](), config);
await app.listen(0, '127.0.0.1');
const boot = { bootMs: performance.now(), bootCpuMs: commands.cpu() / 1000 };

// Connections wait while the other sides take their turn.
app.getHttpServer().keepAliveTimeout = 0;
process.on('message', async (command) => process.send({ value: await commands[command]() }));
process.send({ value: { port: app.getHttpServer().address().port, ...boot } });
