export const DAY_MS = 24 * 60 * 60 * 1000;

export function dueDate(issuedAt: Date, termDays: number): Date {
  return new Date(issuedAt.getTime() + termDays * DAY_MS);
}

export function daysLate(dueAt: Date, now: Date): number {
  return Math.max(0, Math.floor((now.getTime() - dueAt.getTime()) / DAY_MS));
}
