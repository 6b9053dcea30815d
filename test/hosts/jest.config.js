import main from '../../jest.config.js';

export default {
  ...main.projects.find(({ displayName }) => displayName === 'nest12'),
  displayName: 'hosts',
  rootDir: '../..',
  globalSetup: main.globalSetup,
  testMatch: ['<rootDir>/test/hosts/*.host-spec.ts'],
  verbose: true,
};
