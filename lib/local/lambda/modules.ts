import { readFileSync, statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { constants, Script } from 'node:vm';

type Factory = (...globals: unknown[]) => (...commonJs: unknown[]) => void;

const CACHED_SCRIPTS = 32;
/** By source text, so that every container, engine and deployment in a process shares one compilation. */
const factories = new Map<string, Factory>();
/** By file and time of change, which spares a cold start the reading of a bundle. */
const sources = new Map<string, string>();

function sourceOf(file: string): string {
  const key = `${file} ${statSync(file, { bigint: true }).ctimeNs}`;
  const source = sources.get(key) ?? readFileSync(file, 'utf8');
  if (sources.size >= CACHED_SCRIPTS) sources.clear();
  sources.set(key, source);
  return source;
}

/** A bundle keeps an `import()` of one of Node's modules, which would bypass the sandbox's `require`. */
function throughRequire(call: string, id: string): string {
  if (!isBuiltin(id)) return call;
  return `Promise.resolve(require${call.slice('import'.length)}).then((all) => ({ ...all, default: all }))`;
}

function compile(file: string, globalNames: string[]): Factory {
  const source = sourceOf(file);
  let factory = factories.get(source);
  if (!factory) {
    const body = source.replace(/\bimport\(["']([\w:/]+)["']\)/g, throughRequire);
    const wrapped = `(${globalNames}) => function (exports, require, module, __filename, __dirname) {${body}\n}`;
    const importModuleDynamically = constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;
    factory = new Script(wrapped, { filename: file, importModuleDynamically }).runInThisContext() as Factory;
    if (factories.size >= CACHED_SCRIPTS) factories.clear();
    factories.set(source, factory);
  }
  return factory;
}

/**
 * A CommonJS loader with a module cache of its own, whose modules see `globals` in place of the process's and
 * `builtins` in place of Node's. It keeps functions apart; it is no defence against hostile code.
 */
export function createLoader(globals: Record<string, unknown>, builtins: Record<string, unknown>) {
  const modules = new Map<string, { exports: unknown }>();

  function load(file: string): unknown {
    let module = modules.get(file);
    if (module) return module.exports;
    module = { exports: file.endsWith('.json') ? JSON.parse(readFileSync(file, 'utf8')) : {} };
    modules.set(file, module);
    if (!file.endsWith('.json')) {
      const run = compile(file, Object.keys(globals))(...Object.values(globals));
      run.call(module.exports, module.exports, requireFrom(file), module, file, dirname(file));
    }
    return module.exports;
  }

  function requireFrom(parent: string | URL) {
    const native = createRequire(parent);
    const sandboxed = (id: string): unknown => {
      if (!isBuiltin(id)) return load(native.resolve(id));
      const name = id.replace(/^node:/, '');
      if (name === 'module') return { ...native(id), createRequire: requireFrom };
      return builtins[name] ?? native(id);
    };
    return Object.assign(sandboxed, { resolve: native.resolve });
  }

  return requireFrom;
}
