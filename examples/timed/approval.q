/* Work never gets stuck. */
A[] not deadlock

/* Every claim is paid. */
Claim.filed --> Claim.paid

/* How long that can take. */
sup{Claim.paid}: age

/* The promise to customers: payment within ten days. */
A[] Claim.paid imply age <= 10
