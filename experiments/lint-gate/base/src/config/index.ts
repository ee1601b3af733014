export * from './defaults.js';
export { loadSettings, type LogLevel, type Settings } from './settings.js';
