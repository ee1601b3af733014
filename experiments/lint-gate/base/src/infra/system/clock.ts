import type { Clock } from '../../domain/index.js';

export const systemClock: Clock = { now: () => new Date() };
