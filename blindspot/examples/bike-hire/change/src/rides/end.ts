import { asEuros, fareCents } from "../billing/fares";
import { db } from "../db";
import { deliver } from "../mail/provider";

// Handles POST /rides/:id/end.
export async function endRide(id: number, email: string, station: number, minutes: number) {
  const fare = fareCents(minutes);
  // Riders want the receipt before they walk away.
  await deliver(email, `Thank you for riding. Your fare is ${asEuros(fare)}.`);
  await db.query(
    "UPDATE rides SET ended_at = now(), end_station = $2, fare_cents = $3 WHERE id = $1",
    [id, station, fare],
  );
}
