"""What is said of a whole port: its tables, its summary, and PARITY.md."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from widebench import __version__
from widebench.parity.cases.markdown import as_share, bullets, escaped, table
from widebench.parity.cases.verdicts import (
    AGREES,
    DIFFERS,
    DIFFERS_AS_KNOWN,
    KNOWN,
    NO_CASES,
    NOT_PORTED,
    PARTLY,
    UNCHECKED,
    Standing,
)
from widebench.parity.check import FAIL, NOT_RUN, PASS

_COLUMNS = ["function", "cases", "passed", "failed", "not_run", "lines_covered", "known", "verdict", "port"]
_PHRASES = {
    AGREES: "agree on every case",
    PARTLY: "agree on the cases that could be run",
    DIFFERS_AS_KNOWN: "have known differences",
    DIFFERS: "differ",
    UNCHECKED: "could not be checked",
    NO_CASES: "have no cases",
    NOT_PORTED: "are not ported",
}
_SINGULAR = {"agree": "agrees", "have": "has", "differ": "differs", "are": "is"}
LINES = (
    '"R lines" is the share of the R function\'s lines, with those of its methods and internal helpers, that '
    "the passed cases run. Compiled code is not measured."
)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def functions_frame(standings: Sequence[Standing]) -> pd.DataFrame:
    """functions.csv. A known difference has neither passed nor failed, so `not_run` includes it."""
    rows = []
    for each in standings:
        cases, passed, failed = len(each.function.cases), len(each.passed), len(each.having(FAIL))
        counts = (cases, passed, failed, cases - passed - failed)
        share = each.function.share_covered(each.passed)
        rows.append((each.function.name, *counts, share, each.known.total(), each.verdict, each.entry.name))
    return pd.DataFrame(rows, columns=_COLUMNS)


def ported_frame(standings: Sequence[Standing]) -> pd.DataFrame:
    """The functions that have both a port and cases, for readers."""
    rows = [
        (
            each.function.name,
            each.entry.name,
            each.verdict,
            len(each.tried),
            *(len(each.having(verdict)) for verdict in (PASS, FAIL, KNOWN, NOT_RUN)),
            as_share(*each.function.lines(each.passed)) + ", and compiled code" * _calls_compiled(each),
        )
        for each in standings
        if each.tried
    ]
    counts = ["cases", "passed", "failed", "known", "not run"]
    return pd.DataFrame(rows, columns=["R function", "port", "verdict", *counts, "R lines"])


def _calls_compiled(standing: Standing) -> bool:
    return bool(standing.function.probes) and any("compiled" in each for each in standing.function.unmeasured)


def summary(standings: Sequence[Standing]) -> list[str]:
    verdicts = Counter(each.verdict for each in standings)
    said = []
    for verdict, phrase in _PHRASES.items():
        verb, space, rest = phrase.partition(" ")
        if count := verdicts[verdict]:
            said.append(f"{count} {_SINGULAR.get(verb, verb) if count == 1 else verb}{space}{rest}")
    package = standings[0].function.package
    scope = f"the {counted(len(standings), 'function')} of {package.name}"
    if len(standings) < package.exported:
        scope = f"the {len(standings)} harvested of {package.name}'s {package.exported} functions"
    cases = Counter(tried.verdict for each in standings for tried in each.tried)
    return [
        f"Of {scope}, {', '.join(said[:-1])}{' and ' * (len(said) > 1)}{said[-1]}.",
        f"The ported functions have {counted(cases.total(), 'case')}: {cases[PASS]} passed, {cases[FAIL]} "
        f"failed, {cases[KNOWN]} with a known difference, and {cases[NOT_RUN]} not run.",
    ]


def known_differences(standings: Sequence[Standing]) -> Iterator[tuple[str, str]]:
    for each in standings:
        for reason, count in each.known.items():
            yield each.function.name, f"{reason.rstrip('.')} ({counted(count, 'case')})."


def not_run(standings: Sequence[Standing]) -> Iterator[tuple[str, str]]:
    for each in standings:
        if reasons := Counter(tried.check.note for tried in each.having(NOT_RUN)):
            yield (
                each.function.name,
                " ".join(f"{why.rstrip('.')} ({count})." for why, count in reasons.items()),
            )


def terms(standings: Sequence[Standing]) -> Iterator[tuple[str, str]]:
    """All that an adapter has set which makes a pass mean less, or another thing, than by default."""
    for each in standings:
        options = each.entry.options
        said = [f"{name}: {_term(options[name])}" for name in ("rule", "tolerance") if options.get(name)]
        if parts := each.parts_not_compared:
            said.append(f"not compared: {', '.join(parts)}")
        if unstored := dict.fromkeys(name for case in each.passed for name in case.unstored):
            said.append(f"not compared, as they are functions: {', '.join(unstored)}")
        given = {name for case in each.function.cases for name in case.names}
        if dropped := [
            name for name, to in options.get("arguments", {}).items() if to is None and name in given
        ]:
            said.append(f"not passed to the port: {', '.join(dropped)}")
        if each.entry.port and (said or each.entry.note):
            sentence = "; ".join(said)
            yield (
                each.function.name,
                f"{each.entry.note} {sentence[:1].upper()}{sentence[1:]}{'.' * bool(said)}".strip(),
            )


def _term(term: Any) -> str:
    if isinstance(term, Mapping):
        return ", ".join(f"{_term(each)} for {name}" for name, each in term.items())
    return f"{term:g}" if isinstance(term, float) else str(term)


def failures(standings: Sequence[Standing]) -> Iterator[tuple[str, str]]:
    for each in standings:
        if failed := each.having(FAIL):
            first = each.simplest_failure
            more = f" {len(failed)} of its cases fail in all." * (len(failed) > 1)
            call = f"`{first.case}`, the case {first.case.id} from {first.case.source}"
            yield each.function.name, f"{call}. {first.check.note.rstrip('.')}.{more}"


def sections(standings: Sequence[Standing]) -> dict[str, list[tuple[str, str]]]:
    return {
        "Differences": list(failures(standings)),
        "Known differences": list(known_differences(standings)),
        "Terms of the comparison": list(terms(standings)),
        "Cases that were not run": list(not_run(standings)),
    }


def without(standings: Sequence[Standing], verdict: str) -> str:
    return ", ".join(
        each.function.name
        + f" ({each.entry.note.rstrip('.')})" * bool(each.entry.note and verdict == NOT_PORTED)
        for each in standings
        if each.verdict == verdict
    )


def origin(standings: Sequence[Standing]) -> str:
    packages = " and ".join(dict.fromkeys(str(each.function.package) for each in standings))
    return (
        f"Checked by widebench {__version__} on cases from {packages}: the calls in its examples and tests, "
        "any that were added by script, and variations of them. Unless the terms below say otherwise, each "
        "number must equal R's to a relative 1e-8, and the port must refuse what R refuses."
    )


def parity_md(standings: Sequence[Standing]) -> str:
    blocks = [
        f"# Parity with the R package {escaped(standings[0].function.package.name)}",
        escaped(" ".join(summary(standings))),
        escaped(origin(standings)),
        table(ported_frame(standings)),
        LINES,
    ]
    for title, items in sections(standings).items():
        blocks += [f"## {title}", bullets(f"{name}: {text}" for name, text in items)] if items else []
    for title, verdict in (("Ported, but without cases", NO_CASES), ("Not ported", NOT_PORTED)):
        blocks += [f"## {title}", escaped(names)] if (names := without(standings, verdict)) else []
    return "\n\n".join(block.strip() for block in blocks if block) + "\n"
