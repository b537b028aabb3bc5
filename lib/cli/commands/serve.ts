import type { WebOptions } from '../../web/server.js';
import { CommandError, EXIT } from '../errors.js';
import type { Session } from '../session.js';

export async function dev(session: Session, { port, schedules = false }: { port?: number; schedules?: boolean }) {
  const { client, endpoint, failed, close } = await session.localEngine({ serving: { ticks: schedules } });
  try {
    const served = servePage(session, { client, port, schedules }, async (url) => {
      await client.call('sweep', {});
      const ticks = schedules ? 'Schedules fire.' : 'Schedules do not fire; --schedules turns them on.';
      session.output.result({ endpoint, url }, `Web page: ${url}\nEngine:   ${endpoint}\n${ticks}`);
    });
    await Promise.race([failed, served]);
    const jobs = session.options.standIns ? '' : 'Any jobs that were started are still running. ';
    session.output.note(`${jobs}To reconnect: ${session.command('dev')}`);
  } finally {
    await close();
  }
}

export function ui(session: Session, { port }: { port?: number }): Promise<void> {
  return session.connected(({ client }) =>
    servePage(session, { client, port }, async (url) => session.output.result({ url }, `Web page: ${url}`)),
  );
}

/** Serves until Ctrl-C. */
async function servePage(session: Session, options: WebOptions, ready: (url: string) => Promise<void>) {
  const { serveWeb } = await import('../../web/server.js');
  const page = await serveWeb({ ...options, standIns: session.options.standIns }).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EADDRINUSE') throw error;
      throw new CommandError('PortInUse', `Port ${options.port} is in use. Choose another with --port.`, EXIT.conflict);
    },
  );
  try {
    const interrupted = new Promise<void>((resolve) => {
      session.stopServing = resolve;
    });
    await ready(page.url);
    await interrupted;
  } finally {
    await page.close();
  }
}
