import { type Command, CommanderError } from 'commander';
import { errorInfo, Refusal } from '../model/errors.js';
import { withCommands } from '../model/remedies.js';
import { EXIT, exitCodeOf } from './errors.js';
import { Output } from './output.js';
import { buildProgram } from './program.js';
import { Session } from './session.js';
import { swallowedCommand } from './swallowed-words.js';

/** Runs a command line and gives its exit code. The caller then exits, which is all that Ctrl-C needs. */
export async function main(args: string[]): Promise<number> {
  // Read ahead of the parser, whose own complaints are documents too.
  const output = new Output(args.includes('--json'), process.stdout, process.stderr);
  const session = new Session({}, output);

  // To the run this is a crash like any other, and a crash cancels nothing.
  const interrupted = new Promise<number>((resolve) => {
    const interrupt = () => {
      if (session.stopServing) return session.stopServing();
      output.error('Interrupted', session.wayBack ?? 'The command did not finish.');
      resolve(EXIT.interrupted);
    };
    // Under npx a Ctrl-C arrives twice.
    process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  });
  return Promise.race([interrupted, execute(session, args)]);
}

async function execute(session: Session, args: string[]): Promise<number> {
  const program = buildProgram(session);
  try {
    await program.parseAsync(args, { from: 'user' });
    return session.exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return reportUsage(session.output, program, error);
    const { name, message } = withCommands(session.command(), errorInfo(error));
    session.output.error(name, message);
    if (session.wayBack && !(error instanceof Refusal)) session.output.note(session.wayBack);
    if (process.env.RELATCH_DEBUG && error instanceof Error) session.output.note(error.stack ?? '');
    return exitCodeOf(error);
  }
}

function reportUsage(output: Output, program: Command, { exitCode, code, message }: CommanderError): number {
  if (exitCode === 0) return EXIT.done;
  const complaint = code === 'commander.help' ? 'Give a command.' : message.replace(/^error: /, '');
  output.error('InvalidInput', swallowedCommand(program) ?? complaint);
  return EXIT.input;
}
