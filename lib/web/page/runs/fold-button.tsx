import { amend } from '../route.js';
import type { Folding, Line } from './groups.js';

export function FoldButton({
  folding,
  line: { id, kind },
  name = id,
}: {
  folding: Folding;
  line: Line;
  name?: string;
}) {
  return (
    <button
      type="button"
      class="fold"
      aria-label={`Group ${id}`}
      aria-expanded={kind === 'open'}
      onClick={() => amend({ fold: folding.toggled(id) })}
    >
      {name}
    </button>
  );
}
