// Requests to the server of `flowproof serve`.

/** Posts `question` and gives the answer, or throws the server's message. @param {string} name @returns {Promise<any>} */
export async function ask(name, question = {}) {
  const headers = { "Content-Type": "application/json", "X-Flowproof-Token": location.hash.slice(1) };
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers,
    body: JSON.stringify(question),
  }).catch(() => {
    throw new Error("The server does not answer. Start `flowproof serve` again, and open its new address.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/**
 * Runs `job` on each call, but never twice at once: calls in the meantime give one more run. `job` is told whether
 * its result is still wanted. So quick clicks do not pile up slow analyses on the server.
 * @param {(isCurrent: () => boolean) => Promise<void>} job
 */
export function latest(job) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await job(() => !isWanted);
      }
    } finally {
      isRunning = false;
    }
  };
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
