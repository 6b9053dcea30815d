import 'reflect-metadata';
import './entries.check.js';
import './module.check.js';
import './authorizers.check.js';
import './client.check.js';
import './testing.check.js';
import './command.check.js';
import './redis.check.js';
