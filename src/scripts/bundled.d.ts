// `scripts/bundle-sandbox.js` writes bundled.js. As strings in a module, these pass through any
// bundler that an app uses, which separate files would not.

/** `worker/main.ts` with the engine's JavaScript, as one CommonJS program. */
export declare const WORKER_CODE: string;
/** `sandbox/main.ts`, as one expression for the engine to evaluate. */
export declare const SANDBOX_CODE: string;
/** QuickJS as WebAssembly. */
export declare const ENGINE_BASE64: string;
