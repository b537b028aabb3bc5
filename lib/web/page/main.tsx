import { render } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { MINUTE } from '../../model/time/time.js';
import { OpenDialogs } from './actions/dialog.js';
import { useLive } from './api.js';
import { DagPage } from './dags/dag.js';
import { keepFocus } from './focus.js';
import { Home } from './home/home.js';
import { Loaded, ReadFailure, Site } from './parts.js';
import { href, useRoute } from './route.js';

async function signOut() {
  const { url } = await fetch('/sign-out', { method: 'POST' });
  location.assign(url);
}

function App() {
  const route = useRoute();
  const live = useLive('site', {}, MINUTE);
  const site = live.data;
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    document.title = route.dag ? `${route.dag} · Relatch` : 'Relatch';
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [route.dag]);
  return (
    <Site.Provider value={site}>
      <header class="top">
        <a class="brand" href={href({})}>
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d="M1 1h6v6H1zM9 1h6v6H9zM1 9h6v6H1z" />
            <circle cx="12" cy="12" r="3" />
          </svg>
          Relatch
        </a>
        {route.dag && <a href={href({})}>All dags</a>}
        {site && (
          <span class="site">
            {site.name} <span class="tag">{site.embedded ? 'local engine' : `AWS ${site.region}`}</span>{' '}
            {site.readsOnly && <span class="tag">read only</span>}
          </span>
        )}
        {site?.signedInAs && (
          <span class="person">
            {site.signedInAs}{' '}
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          </span>
        )}
      </header>
      {site?.standIns && (
        <p class="stand-ins" role="note">
          <strong>Stand-ins.</strong> No vendor or AWS account is called. Each job pretends to succeed, and its output
          is made up. Only <code>runCode</code> really runs.
        </p>
      )}
      <ReadFailure />
      <main ref={main} tabIndex={-1}>
        {/* Buttons that came later would push the selection out of view. */}
        <Loaded live={live}>
          {() => (route.dag ? <DagPage key={route.dag} id={route.dag} route={route} /> : <Home route={route} />)}
        </Loaded>
      </main>
      <OpenDialogs />
    </Site.Provider>
  );
}

render(<App />, document.body);
keepFocus();
