const resolve = require('../support/resolver.cjs');
const { devDependencies } = require('./package.json');

// Looks in this folder first for Nest's packages, and for what our own files import of the others
// that it holds, such as the plugins for Fastify 4.
module.exports = (request, options) => {
  const isOurs = !options.basedir.includes('node_modules');
  const isHere = request.startsWith('@nestjs/') || (isOurs && request in devDependencies);
  return resolve(request, isHere ? { ...options, basedir: __dirname } : options);
};
