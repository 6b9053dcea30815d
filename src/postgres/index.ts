export { createPostgresStore } from './postgres.store.js';
