"""Ranks sessions by the words that they share with a question.

Scoring every turn that has a common word would slow down as the archive grows. So the rarest words choose a bounded
number of candidates, and only those are scored, by all the words. A session's score is that of its best turn.
"""

from bisect import insort
from typing import NamedTuple

from chronicle.recall.question import Question, is_weak
from chronicle.store import turn_cache
from chronicle.store.archive import Archive
from chronicle.store.sessions import SessionFilter
from chronicle.store.turn_index import TurnIndex
from chronicle.store.turns import sessions_passing

MOST_SESSIONS = 200
CANDIDATES = 3000
SHORTEST_PREFIX = 3

MINOR = 0.3
"""This is the weight of a weak word, of two words for being neighbours, and of the lesser of title and best turn."""


class Budget(NamedTuple):
    terms: int
    common: int
    """At most this many may be common: in as many turns as there are candidates. Such a term is slow to score."""


WORDS, PAIRS = Budget(terms=16, common=6), Budget(terms=8, common=2)


class Match(NamedTuple):
    """A session, and the turn of it that fits best. If only its title fits, `seq` is 0."""

    pk: int
    seq: int
    score: float


def rank(archive: Archive, text: str, only: SessionFilter) -> list[Match]:
    """Returns up to `MOST_SESSIONS` sessions, the best first."""
    question = Question(text)
    if not question.words:
        return []
    pks = None if only == SessionFilter() else sessions_passing(archive, only)
    return turn_cache.ask(archive, lambda index: _rank(TurnIndex(index, pks), question))


def _rank(index: TurnIndex, question: Question) -> list[Match]:
    counts = _counts(index, question)
    words = _rarest(counts, WORDS)
    pairs = {" ".join(pair): min(counts[word] for word in pair) for pair in question.pairs if {*pair} <= {*words}}
    weak = [word for word in words if is_weak(word)]
    minor = weak + _rarest(pairs, PAIRS)
    candidates = _candidates(index, words)
    scores = index.scores([word for word in words if word not in weak], candidates)
    for document, score in index.scores(minor, candidates).items():
        scores[document] = scores.get(document, 0) + MINOR * score
    return _best_sessions(index, scores)


def _counts(index: TurnIndex, question: Question) -> dict[str, int]:
    """Counts the turns of each word that the index has. An unknown last word is taken for a prefix."""
    counts = _counts_of_rarest(index, question.words)
    if (last := question.unfinished) and counts.get(last) == 0 and len(last) >= SHORTEST_PREFIX:
        counts[f"{last}*"] = index.count(f"{last}*", CANDIDATES)
    return {word: count for word, count in counts.items() if count}


def _counts_of_rarest(index: TurnIndex, words: list[str]) -> dict[str, int]:
    """A count stops once it shows that its word is not among the rarest. Long words are often rare, so go first."""
    counts = dict.fromkeys(words, 0)
    lowest: list[int] = []
    for word in sorted(words, key=len, reverse=True):
        too_many = lowest[WORDS.terms - 1] + 1 if len(lowest) >= WORDS.terms else CANDIDATES
        counts[word] = index.count(word, min(too_many, CANDIDATES))
        if counts[word] and not is_weak(word):
            insort(lowest, counts[word])
    return counts


def _rarest(counts: dict[str, int], budget: Budget) -> list[str]:
    """Weak words come last. Common terms are not counted to the end, so of those the longer is taken for the rarer."""
    terms = sorted(counts, key=lambda term: (is_weak(term), counts[term], -len(term)))
    too_common = [term for term in terms if counts[term] == CANDIDATES][budget.common :]
    return [term for term in terms if term not in too_common][: budget.terms]


def _candidates(index: TurnIndex, words: list[str]) -> set[int]:
    if index.is_filtered and len(few := index.chosen_documents(CANDIDATES + 1)) <= CANDIDATES:
        return set(few)
    found: set[int] = set()
    for word in words:
        new = [document for document in index.latest_with(word, CANDIDATES) if document not in found]
        found.update(new[: CANDIDATES - len(found)])
        if len(found) == CANDIDATES:
            break
    return found


def _best_sessions(index: TurnIndex, scores: dict[int, float]) -> list[Match]:
    """Among equals, the latest comes first."""
    places = index.places(scores)
    titles: dict[int, float] = {}
    turns: dict[int, Match] = {}
    for document in sorted(scores, key=lambda document: (scores[document], document), reverse=True):
        pk, seq = places[document]
        if seq is None:
            titles[pk] = scores[document]
        elif pk not in turns:
            turns[pk] = Match(pk, seq, scores[document])
    for pk, title in titles.items():
        _, seq, turn = turns.get(pk, Match(pk, 0, 0))
        turns[pk] = Match(pk, seq, max(turn, title) + MINOR * min(turn, title))
    return sorted(turns.values(), key=lambda match: -match.score)[:MOST_SESSIONS]
