const UNLOCK_CENTS = 100;
const CENTS_A_MINUTE = 12;

export function fareCents(minutes: number): number {
  return UNLOCK_CENTS + Math.ceil(minutes) * CENTS_A_MINUTE;
}

export function asEuros(cents: number): string {
  return `€${(cents / 100).toFixed(2)}`;
}
