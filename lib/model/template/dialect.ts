import type { Json } from '../json.js';
import type { Expression } from './expression.js';

/** The place of one template in a text. */
export interface Place {
  /** The text that stands for a value here. Refuses a value that would be read as anything else. */
  write(value: Json): string;
  /** Asked when the dag is defined, with a param's default if the template reads one. Refuses what cannot be right. */
  review?(usual: Json | undefined): void;
}

/** How one vendor reads SQL. */
export interface SqlDialect {
  /** The start and end of each `{# comment #}` that stands outside the SQL's own strings and comments. */
  templateComments(sql: string): [number, number][];
  /** Gives the place of the template that follows `texts[index]`, or refuses one where no value is safe. */
  places(texts: readonly string[]): (expression: Expression, index: number) => Place;
}

/** What a connector says about the templates in its options. */
export interface TemplateRules {
  sql?: { fields: readonly string[]; dialect: SqlDialect };
  /** The paths of the options that hold command lines, such as `request.steps`. */
  commands?: readonly string[];
  /** The options that hold a shell script. No quoting makes a value safe in every place of one, so it takes none. */
  scripts?: readonly string[];
  /** For options that are markup: what keeps a value from being read as such. */
  escapeValue?(text: string): string;
  /** How large the options may be once they are filled, if not as for most tasks. */
  filledBytes?: number;
  /** Matches what stands between the braces of the vendor's own `{{…}}` references, which are sent unchanged. */
  references?: RegExp;
}
