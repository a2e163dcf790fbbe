import { SECOND } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { within } from "../../base/waiting.ts";
import type { Session } from "../../domain/session.ts";
import { audiencesFor, canReach, type Viewpoint } from "../../sessions/reach.ts";
import type { Match } from "../../store/repositories/text-index.ts";
import type { Indexer } from "./indexer.ts";
import { audienceTermOf } from "./passages.ts";
import { excerptOf, scoreOf } from "./relevance.ts";
import { queryTermsOf, wordsOf } from "./words.ts";

const QUERY_CHARS = 200;
/** Only the newest matches are ranked, so that a common word costs no more than a rare one. */
const MOST_RANKED = 200;
const MOST_HITS = 20;
const WAIT_FOR_INDEX = 10 * SECOND;

export interface Hit {
  session: Session;
  excerpt: string;
}

export interface Findings {
  /** Best first. */
  hits: Hit[];
  hasMore: boolean;
  /** Some sessions have yet to be read, as after the first search of a large store. */
  isIndexing: boolean;
}

/** The sessions within reach in which all the words of `typed` were said. */
export async function searchSessions(viewpoint: Viewpoint, indexer: Indexer, typed: string): Promise<Findings> {
  const { store, settings, clock, log } = viewpoint.bot;
  if (typed.length > QUERY_CHARS) throw new Refusal(`A query may have ${QUERY_CHARS} characters. Try a few words.`);
  const query = wordsOf(settings.secrets.hide(typed));
  if (query.length === 0) return { hits: [], hasMore: false, isIndexing: false };

  return store.textIndex.repairing(async () => {
    const updating = indexer.update().then(() => true);
    const isIndexing = !(await within(clock, WAIT_FOR_INDEX, updating));
    if (isIndexing) inBackground(log, "building the search index", updating);
    return { ...(await bestMatches(viewpoint, query)), isIndexing };
  });
}

async function bestMatches(viewpoint: Viewpoint, query: string[]): Promise<Omit<Findings, "isIndexing">> {
  const { store, settings } = viewpoint.bot;
  const terms = [...new Set(query.flatMap(queryTermsOf))];
  const matches = await store.textIndex.find(terms, audiencesFor(viewpoint).map(audienceTermOf), MOST_RANKED);
  const hits: Hit[] = [];
  for (const match of bestOfEachSession(query, matches)) {
    if (hits.length === MOST_HITS) return { hits, hasMore: true };
    // The index may be a moment behind the record.
    const session = await store.sessions.findById(match.id);
    if (!session || !canReach(viewpoint, session)) continue;
    // A key may have been added to the config since this was indexed.
    const said = settings.secrets.hide(await store.textIndex.saidIn(match));
    hits.push({ session, excerpt: excerptOf(query, match.words, said) });
  }
  return { hits, hasMore: matches.length === MOST_RANKED };
}

/** Of two that fit equally, the newer stays first. */
function bestOfEachSession(query: string[], matches: Match[]): Iterable<Match> {
  const scored = matches.map((match) => ({ match, score: scoreOf(query, match.words) }));
  const best = new Map<string, Match>();
  for (const { match, score } of scored.sort((a, b) => b.score - a.score)) {
    if (score > 0 && !best.has(match.id)) best.set(match.id, match);
  }
  return best.values();
}
