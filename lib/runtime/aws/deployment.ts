import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  DAG_IDS_FILE,
  type Dag,
  type DeploymentSettings,
  dagFile,
  findDag,
  SETTINGS_FILE,
} from '../../model/dag/manifest.js';
import type { Deployed } from '../context.js';

/** Reads the data files in a function's folder, each when it is first needed. */
export function readDeployment(folder: string): Deployed {
  // Written by the same synthesis as this bundle was copied by, from dags that it had checked.
  const read = <T>(file: string): T => JSON.parse(readFileSync(join(folder, file), 'utf8'));
  const loaded = new Map<string, Dag>();

  function dag(id: string): Dag | undefined {
    if (!loaded.has(id) && existsSync(join(folder, dagFile(id)))) loaded.set(id, read(dagFile(id)));
    return loaded.get(id);
  }
  const dagIds = () => read<string[]>(DAG_IDS_FILE);
  const dags = () => dagIds().flatMap((id) => dag(id) ?? []);
  return {
    ...read<DeploymentSettings>(SETTINGS_FILE),
    dag,
    dagIds,
    dags,
    requireDag: (id) => dag(id) ?? findDag(dags(), id),
  };
}
