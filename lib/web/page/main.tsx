import { render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { MINUTE } from '../../model/time/time.js';
import { useLive } from './api.js';
import { DagPage } from './dag.js';
import { DagsPage } from './dags.js';
import { Site } from './parts.js';
import { href, useRoute } from './route.js';

function App() {
  const route = useRoute();
  const site = useLive('site', {}, MINUTE).data;
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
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
            {site.name} <span class="tag">{site.embedded ? 'local engine' : `AWS ${site.region}`}</span>
          </span>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        {route.dag ? <DagPage key={route.dag} id={route.dag} route={route} /> : <DagsPage />}
      </main>
    </Site.Provider>
  );
}

render(<App />, document.body);
