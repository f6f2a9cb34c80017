"""Parsing what R saved, with rdata, and getting past what rdata stops at or misreads.

A table is often saved beside a fit or a plot, which hold bytecode, raw vectors and special environments.
"""

import warnings
from typing import Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectType, parse_data
from rdata.parser._parser import parse_r_object_info
from rdata.parser._xdr import ParserXDR

from widebench.errors import InputError

# The type codes of R's serialisation format.
_BYTECODE, _WEAK_REFERENCE, _RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 21, 23, 24, 248, 250, 252
_CALLS, _CALLS_WITH_ATTRIBUTES, _SHARED_AGAIN, _SHARED = (2, 6), (239, 240), 243, 244  # within bytecode
_WORKSPACES = (b"RDX2\n", b"RDX3\n")
_XDR = b"X\n"
_DIGITS = 15  # of as.character


def _sequence(state: RObject) -> tuple[Any, Any]:
    """rdata cuts a descending one short."""
    count, start, step = state.value
    return DEFAULT_ALTREP_MAP[b"compact_intseq"](state)[0], (start + step * np.arange(count)).astype(np.int32)


def _numbers_as_text(state: RObject) -> tuple[Any, Any]:
    """rdata keeps 17 digits, and so misspells names that were made from doubles."""
    numbers, rest = state.value
    if numbers.info.type is RObjectType.REAL:
        numbers.value = np.array([float(f"{each:.{_DIGITS}g}") for each in numbers.value])
    if rest.info.type is RObjectType.INT:
        rest.value = int(np.ravel(rest.value)[0])
    return DEFAULT_ALTREP_MAP[b"deferred_string"](state)


_CONSTRUCTORS = {
    **DEFAULT_ALTREP_MAP,
    b"compact_intseq": _sequence,
    b"deferred_string": _numbers_as_text,
    b"wrap_list": DEFAULT_ALTREP_MAP[b"wrap_real"],
}


class _Parser(ParserXDR):
    """Reads as NULL what can be no part of a table."""

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        start = self.file.tell()
        flags = int.from_bytes(self.file.read(4))
        if (code := flags & 0xFF) not in (
            _BYTECODE,
            _WEAK_REFERENCE,
            _RAW,
            _PACKAGE,
            _BASE_NAMESPACE,
            _UNBOUND,
        ):
            self.file.seek(start)
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        nothing = _nothing()
        if code == _BYTECODE:
            self.parse_int()
            self._skip_bytecode(references)
        if code == _RAW:
            self.file.seek(self.parse_int(), 1)
        if code == _PACKAGE:
            self.parse_int()
            self._parse_vector_value(references, bytecode_rep_list)
        if code in (_WEAK_REFERENCE, _PACKAGE):
            references.append(nothing)
        if flags & 1 << 9:  # it has attributes
            self.parse_R_object(references, bytecode_rep_list)
        return nothing

    def _skip_bytecode(self, references: list[RObject]) -> None:
        """Its instructions and its constants. rdata loses its place in a function within a function."""
        self.parse_R_object(references)
        pending = self.parse_int()
        while pending:
            pending, code = pending - 1, self.parse_int()
            if code in (_SHARED, _SHARED_AGAIN):
                self.parse_int()
                code = self.parse_int() if code == _SHARED else code
            if code == _BYTECODE:
                self._skip_bytecode(references)
            elif code != _SHARED_AGAIN:  # a constant, or a call's tag
                for _ in range(1 + (code in _CALLS_WITH_ATTRIBUTES)):
                    self.parse_R_object(references)
                pending += 2 * (code in (*_CALLS, *_CALLS_WITH_ATTRIBUTES))  # its head and its tail

    def parse_workspace(self, source: str) -> RData:
        """One object at a time, so that a failure can name its object."""
        versions = self.parse_versions()
        extra, references, cells = self.parse_extra_info(versions), [], []  # type: ignore[var-annotated]
        while (info := parse_r_object_info(self.parse_int())).type is RObjectType.LIST:
            tag = self.parse_R_object(references)
            try:
                cells.append((info, tag, self.parse_R_object(references)))
            except (NotImplementedError, KeyError, RecursionError):
                name = (tag.referenced_object or tag).value.value.decode(errors="replace")
                raise _in_the_way(f"{source}: the object {name!r}") from None
        rest = _nothing()
        for info, tag, value in reversed(cells):
            rest = RObject(info, (value, rest), None, tag)
        return RData(versions, extra, rest)


def _nothing() -> RObject:
    return RObject(parse_r_object_info(RObjectType.NILVALUE.value), None, None)


def _in_the_way(what: str) -> InputError:
    return InputError(
        f"{what} holds a kind of value that cannot be read without R. In R, save the table alone, as a plain "
        'data frame: saveRDS(as.data.frame(table), "table.rds").'
    )


def parse_saved(source: str, content: bytes) -> RData:
    is_workspace = content.startswith(_WORKSPACES)
    body = memoryview(content)[len(_WORKSPACES[0]) * is_workspace :]
    try:
        if body[: len(_XDR)] != _XDR:  # saved as text
            with warnings.catch_warnings(action="ignore"):  # they are about the file's extension
                return parse_data(content, altrep_constructor_dict=_CONSTRUCTORS)
        parser = _Parser(body[len(_XDR) :], expand_altrep=True, altrep_constructor_dict=_CONSTRUCTORS)
        with warnings.catch_warnings(action="ignore"):  # of tags in compiled functions
            parsed = parser.parse_workspace(source) if is_workspace else parser.parse_all()
    except (KeyError, RecursionError):
        raise _in_the_way(source) from None
    parser.check_complete()
    return parsed
