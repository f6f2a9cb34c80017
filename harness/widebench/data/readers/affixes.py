"""Sample names inside longer headings: ``bam/S1.bam``, ``LFQ intensity S1``. Letter case is ignored."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from os.path import commonprefix

from widebench.data.readers.names import some
from widebench.errors import InputError

Affix = Sequence[str]  # a prefix and a suffix

_MOST_SEARCHES = 5_000_000
_FOLDERS = re.compile(r".*[/\\]")
_EXTENSIONS = re.compile(r"(\.[a-z][a-z\d]{0,4})+$")
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str.lower,
    lambda name: _FOLDERS.sub("", name.lower()),
    lambda name: _EXTENSIONS.sub("", _FOLDERS.sub("", name.lower())),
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
    return [affix for affix, count in seen.most_common(20) if count >= min(3, len(ids))]


def match_ids(ids: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """The name that each id stands for, if one side only adds a path, a prefix or a suffix to the other."""
    ids, names = [one for one in ids if one], [name for name in names if name]
    for spell in _SPELLINGS:
        ours, theirs = ({spell(name): name for name in side if spell(name)} for side in (ids, names))
        if len(ours) < len(set(map(str.lower, ids))) or len(theirs) < len(set(map(str.lower, names))):
            break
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
