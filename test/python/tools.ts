import { resolve } from 'node:path';

/** The programs of one of the environments that scripts/install-python-tools.sh makes, and the system's own. */
export const pathWith = (tool) => `${resolve('.tools', tool, 'bin')}:/usr/bin:/bin`;

Object.assign(process.env, {
  PATH: pathWith('python'),
  UV_OFFLINE: '1',
  UV_NO_CONFIG: '1',
  UV_PYTHON_DOWNLOADS: 'never',
  UV_CACHE_DIR: resolve('.tools/uv-cache'),
});
