// One mutant in a warm thread. Only a pass is taken at its word; a kill must be shown to be the mutant's doing.
const NO_MUTANT = { activeMutant: { id: "none" } };
const MORE_LOOKS = 2;

/** The tests that have passed alone, in a warm thread of this process. */
const proven = new Set();

/** `run` takes changes to the mutant's options. choice.py says what the hints are. */
export async function runWarm(pool, run, { first, reason, narrow }, tell) {
  const { losses } = pool;
  const warm = (changes) => pool.using(() => run(changes));
  let result = first && (await warm({ testFilter: first }));
  const killedBefore = result?.status === "killed";
  if (!killedBefore && narrow) result = await warm({ testFilter: narrow });
  if (result?.status !== "killed") result = await warm({});
  if (result.status === "survived") return result;
  if (pool.losses !== losses) return run({});
  // Our runs have no clock of their own: a timeout here is Stryker's count of a loop's rounds.
  if (result.status !== "killed") return result.status === "timeout" ? result : run({});

  const killer = { testFilter: result.killedBy };
  const passesAlone = async () => {
    const control = await warm({ ...killer, ...NO_MUTANT });
    return control.status === "survived" && control.nrOfTests > 0;
  };
  const asBefore = killedBefore && result.failureMessage === reason && result.killedBy.every((id) => proven.has(id));
  if (asBefore || ((killedBefore || (await warm(killer)).status === "killed") && (await passesAlone()))) {
    result.killedBy.forEach((id) => proven.add(id));
    tell("controlled");
    return result;
  }
  await pool.empty();
  return runInDoubt(run, result.killedBy, (tests) => tell("flaky", { tests }));
}

/** The thread was spoilt, or the test needs the ones before it, or it fails by chance. New threads decide. */
async function runInDoubt(run, suspects, tellFlaky) {
  const results = [await run({})];
  while (results.length <= MORE_LOOKS && results.at(-1).status === "killed") results.push(await run({}));
  if (results.at(-1).status === "survived") tellFlaky(results.length > 1 ? results[0].killedBy : suspects);
  return results.at(-1);
}
