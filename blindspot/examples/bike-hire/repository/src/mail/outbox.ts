import { db } from "../db";
import { deliver } from "./provider";

export async function enqueue(recipient: string, body: string): Promise<void> {
  await db.query("INSERT INTO outbox (recipient, body) VALUES ($1, $2)", [recipient, body]);
}

// The outbox worker runs this once a minute.
export async function sendWaiting(): Promise<void> {
  const { rows } = await db.query("SELECT * FROM outbox WHERE sent_at IS NULL");
  for (const mail of rows) {
    await deliver(mail.recipient, mail.body);
    await db.query("UPDATE outbox SET sent_at = now() WHERE id = $1", [mail.id]);
  }
}
