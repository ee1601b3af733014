export const PAYMENT_TERM_DAYS = 30;
export const GRACE_DAYS = 3;
export const LATE_FEE_RATE = 0.02;
export const MAX_LINES = 200;
