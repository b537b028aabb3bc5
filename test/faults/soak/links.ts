/** The versions of an app, in which the second dag waits for the first or triggers it for as long as both are there. */
export function withRandomLink(versions, { pick }) {
  const waiting = { kind: 'waitForDag', timeoutSeconds: pick([100, 1000]), ifTimedOut: pick(['fail', 'skip']) };
  const link = pick([undefined, waiting, { kind: 'triggerDag' }]);
  return versions.map((app) => {
    const [first, second] = app.dags;
    if (!link || !second) return app;
    const tasks = { ...second.tasks, link: { ...link, dag: first.id, after: [] } };
    return { ...app, dags: [first, { ...second, tasks }] };
  });
}
