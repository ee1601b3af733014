import type { LogLevel } from '../../config/index.js';

export interface Logger {
  info(message: string, fields?: object): void;
  error(message: string, fields?: object): void;
}

export function createLogger(threshold: LogLevel): Logger {
  const write = (level: LogLevel, message: string, fields: object = {}) => {
    console.log(JSON.stringify({ level, message, ...fields }));
  };
  return {
    info: (message, fields) => threshold !== 'error' && write('info', message, fields),
    error: (message, fields) => write('error', message, fields),
  };
}
