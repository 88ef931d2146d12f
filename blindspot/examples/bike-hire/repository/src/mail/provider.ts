export async function deliver(recipient: string, body: string): Promise<void> {
  const answer = await fetch("https://mail.example/send", {
    method: "POST",
    body: JSON.stringify({ recipient, body }),
  });
  if (!answer.ok) throw new Error(`The mail provider answered ${answer.status}`);
}
