export default function splitBill({ paid }) {
  const people = Object.entries(paid).map(([name, amount]) => ({ name, cents: Math.round(amount * 100) }));
  const total = people.reduce((sum, { cents }) => sum + cents, 0);
  // The first people named bear the cents that do not divide.
  for (const [index, person] of people.entries())
    person.cents -= Math.floor(total / people.length) + (index < total % people.length ? 1 : 0);

  const transfers = [];
  for (const debtor of people) {
    for (const creditor of people) {
      const cents = Math.min(-debtor.cents, creditor.cents);
      if (cents <= 0) continue;
      debtor.cents += cents;
      creditor.cents -= cents;
      transfers.push({ from: debtor.name, to: creditor.name, amount: cents / 100 });
    }
  }
  return { transfers };
}
