"""Sample names inside longer headings: ``bam/S1.bam``, ``LFQ intensity S1``. Letter case is ignored."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import product
from os.path import commonprefix

from widebench.data.readers.names import some
from widebench.errors import InputError

Affix = Sequence[str]  # a prefix and a suffix

_MOST_SEARCHES = 5_000_000
_MOST_WORDS = 30
_FEWEST_PAIRS = 3
_WORD = re.compile(r"[^\W_]+")
_LETTER = re.compile(r"[^\W\d_]")
_FOLDERS = re.compile(r".*[/\\]")
_EXTENSIONS = re.compile(r"(\.[a-z][a-z\d]{0,4})+$")
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str.lower,
    lambda name: _FOLDERS.sub("", name.lower()),
    lambda name: _EXTENSIONS.sub("", _FOLDERS.sub("", name.lower())),
    lambda name: re.sub(r"\W", ".", name.lower()),  # as R's read.csv respells a header
)


def fits(name: str, affix: Affix) -> bool:
    prefix, suffix = affix
    return len(name) > len(prefix + suffix) and name.startswith(prefix) and name.endswith(suffix)


def cores(names: Collection[str], affix: Affix) -> set[str]:
    """What stands between the prefix and the suffix, in the names that have both."""
    return {name[len(affix[0]) : len(name) - len(affix[1])] for name in names if fits(name, affix)}


def shared_affix(names: Sequence[str]) -> Affix:
    """The whole words with which all these names begin, and end."""
    prefix = re.sub(r"[^\W_]*$", "", commonprefix(names))
    ending = commonprefix([name[len(prefix) :][::-1] for name in names])
    return prefix, re.sub(r"[^\W_]*$", "", ending)[::-1]


def affixes_around(ids: Collection[str], names: Collection[str]) -> list[Affix]:
    """What stands around several of the ids in these names, the commonest first. No number is cut in two."""
    seen = Counter[tuple[str, str]]()
    for one in sorted(ids)[:: 1 + len(ids) * len(names) // _MOST_SEARCHES]:
        for name in (name for name in names if one in name):
            for prefix, _, suffix in {name.partition(one), name.rpartition(one)}:
                if not any(a[-1:].isdigit() and b[:1].isdigit() for a, b in ((prefix, one), (one, suffix))):
                    seen[prefix, suffix] += 1
    return [affix for affix, count in seen.most_common(20) if count >= min(_FEWEST_PAIRS, len(ids))]


def match_ids(ids: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """The name that each id stands for, if they differ only by a path, a prefix or a suffix."""
    ids, names = [one for one in ids if one], [name for name in names if name]
    shared = _inside_a_shared_affix(ids, names)
    if len(shared) >= len(ids) - 1:  # the first may be a heading
        return shared
    bare = _bare(ids, shared_affix([one.lower() for one in ids[1:]]))
    return max(shared, _as_words(_bare(ids, ("", "")), names), _as_words(bare, names), key=len)


def _bare(ids: Sequence[str], affix: Affix) -> dict[str, str]:
    """The ids by what tells them apart. A mere number could stand in any name."""
    return {core: one for one in ids for core in cores([one.lower()], affix) if _LETTER.search(core)}


def _as_words(ids: dict[str, str], names: Sequence[str]) -> dict[str, str]:
    """Each id that is whole words of just one name, which may add others of its own: ``GSM41_S1.CEL``."""
    holders = defaultdict(list)
    for name in names if ids else ():
        lower = name.lower()
        words = list(_WORD.finditer(lower))[-_MOST_WORDS:]
        for run in {lower[a.start() : b.end()] for a, b in product(words, words)} & ids.keys():
            holders[ids[run]].append(name)
    pairs = {one: found[0] for one, found in holders.items() if len(found) == 1}
    return pairs if len(set(pairs.values())) == len(pairs) >= _FEWEST_PAIRS else {}


def _inside_a_shared_affix(ids: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    for spell in _SPELLINGS:
        ours, theirs = ({spell(name): name for name in side if spell(name)} for side in (ids, names))
        if len(ours) < len(set(map(str.lower, ids))) or len(theirs) < len(set(map(str.lower, names))):
            continue
        if pairs := _pairs(ours, theirs) or {one: name for name, one in _pairs(theirs, ours).items()}:
            return pairs
    return {}


def _pairs(short: dict[str, str], long: dict[str, str]) -> dict[str, str]:
    numbers = {one for one in short if one.isdecimal()}
    ways = []
    for prefix, suffix in affixes_around(short, long):
        found = cores(long, (prefix, suffix))
        shared = found & short.keys()
        if not shared <= numbers or found == numbers:  # the numbers 1 to 10 are in g1 to g30 by chance
            ways.append({short[one]: long[prefix + one + suffix] for one in sorted(shared)})
    for one in ways[0] if ways else ():
        if len(rivals := [way[one] for way in ways if one in way]) > 1:
            raise InputError(
                f"--labels: the sample {one!r} could be any of {some(rivals)}. "
                "Spell the ids in the labels' file as the data do."
            )
    return ways[0] if ways else {}
