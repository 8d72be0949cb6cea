/** How long a lease outlives its last renewal, and so how soon a dead holder's lapses. */
export const LEASE_MS = 6000;

/** Renews a lease until the function that it gives is called. A renewal that fails is mended by the next. */
export function keepRenewing(renew: () => Promise<unknown>, leaseMs: number): () => void {
  const timer = setInterval(() => renew().catch(() => {}), leaseMs / 3).unref();
  return () => clearInterval(timer);
}
