import { db } from "../db";

// Raised for the council's study of cycle lanes.
const KEEP_POSITIONS_DAYS = 365;

// Runs every night.
export async function purgePositions(): Promise<void> {
  await db.query(
    `DELETE FROM positions USING rides
     WHERE rides.id = ride_id AND ended_at < now() - make_interval(days => $1)`,
    [KEEP_POSITIONS_DAYS],
  );
}
