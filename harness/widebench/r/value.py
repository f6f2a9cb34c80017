"""An R value as plain data: the one form in which it crosses, is recorded and is compared."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_DTYPES = {"logical": bool, "integer": np.int64, "double": float, "complex": complex}


@dataclass(frozen=True, eq=False)
class RVector:
    """A vector and its attributes, as in R.

    Attributes
    ----------
    type : str
        R's ``typeof``.
    elements : ndarray of shape (n,)
        By column. Text, and the values in a list, are objects.
    na : ndarray of shape (n,)
        Which elements are NA. A NaN is an element like any other.
    """

    type: str
    elements: NDArray[Any]
    na: NDArray[np.bool_]
    attributes: dict[str, "RVector"] = field(default_factory=dict)

    @classmethod
    def of(cls, type: str, elements: Iterable[Any] = (), na: Any = False) -> Self:
        """A vector without attributes. `na` is a mask or a list of places."""
        array = np.array(elements, _DTYPES[type]) if type in _DTYPES else np.fromiter(elements, object)
        mask = np.zeros(len(array), bool)
        mask[na] = True
        if mask.any():
            array[mask] = "" if type == "character" else 0
        return cls(type, array, mask)

    def having(self, attributes: dict[str, "RVector | None"]) -> Self:
        added = {name: value for name, value in attributes.items() if value is not None}
        return type(self)(self.type, self.elements, self.na, self.attributes | added)

    def attribute(self, name: str) -> list[Any] | None:
        return self.attributes[name].elements.tolist() if name in self.attributes else None

    def inherits(self, name: str) -> bool:
        return name in (self.attribute("class") or ())

    @property
    def shape(self) -> tuple[int, ...]:
        if self.inherits("data.frame"):
            rows = self.attributes["row.names"]
            # R keeps the row names 1 to n as NA and n.
            return abs(int(rows.elements[1])) if rows.na.any() else len(rows.na), len(self.elements)
        return tuple(self.attribute("dim") or (len(self.elements),))

    @property
    def axis_names(self) -> list[list[Any] | None]:
        """The names along each axis, or None for one that has none."""
        if self.inherits("data.frame"):
            numbered = self.attributes["row.names"].na.any()
            return [None if numbered else self.attribute("row.names") or None, self.attribute("names") or []]
        if dimnames := self.attribute("dimnames"):
            return [names.elements.tolist() or None for names in dimnames]
        return [self.attribute("names")] if len(self.shape) == 1 else [None] * len(self.shape)

    def packed(self) -> tuple[Any, ...]:
        """What the adapter ``unpack`` takes."""
        elements: Any
        if self.type == "list":
            elements = tuple(each.packed() for each in self.elements)
        elif self.type == "complex":
            elements = np.column_stack([self.elements.real, self.elements.imag])
        else:
            elements = self.elements.astype(str if self.type == "character" else float)
        attributes = tuple(each.packed() for each in self.attributes.values())
        return self.type, elements, np.flatnonzero(self.na) + 1.0, tuple(self.attributes), attributes

    @classmethod
    def unpacked(cls, packed: dict[str, Any]) -> Self:
        """From what the adapter ``pack`` gives."""
        (type,), elements = packed["type"], packed["elements"]
        if type == "list":
            elements = map(cls.unpacked, elements)
        elif type == "complex":
            elements = elements.view(complex).ravel()
        attributes = {name: cls.unpacked(each) for name, each in dict(packed["attributes"]).items()}
        return cls.of(type, () if elements is None else elements, packed["na"] - 1).having({**attributes})

    def to_json(self) -> dict[str, Any]:
        """NA is null. A number that JSON lacks is text, as Python writes it."""
        if self.type == "list":
            elements = [each.to_json() for each in self.elements]
        else:
            elements = self.elements.tolist()
            if self.type in ("double", "complex"):
                for place in np.flatnonzero(~np.isfinite(self.elements) | (self.type == "complex")):
                    elements[place] = repr(elements[place])
            for place in np.flatnonzero(self.na):
                elements[place] = None
        return {self.type: elements} | {name: each.to_json() for name, each in self.attributes.items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        (type,) = stored.keys() & {*_DTYPES, "character", "list", "NULL"}
        read: Any = {"double": float, "complex": complex, "character": str, "list": cls.from_json}.get(
            type, int
        )
        na = [place for place, each in enumerate(stored[type]) if each is None]
        value = cls.of(type, [read(0 if each is None else each) for each in stored[type]], na)
        return value.having({name: cls.from_json(each) for name, each in stored.items() if name != type})

    def digest(self) -> str:
        """The same for the same value on any machine."""
        if self.type == "list":
            content = "".join(each.digest() for each in self.elements).encode()
        elif self.type in _DTYPES:
            numbers = self.elements.astype("<c16" if self.type == "complex" else "<f8").view("<f8")
            content = np.where(np.isnan(numbers), np.nan, numbers).tobytes()  # NaN's sign varies.
        else:
            content = "\0".join(self.elements).encode()
        attributes = [f"{name}={each.digest()}" for name, each in sorted(self.attributes.items())]
        head = " ".join([self.type, str(len(self.na)), *attributes]).encode()
        return hashlib.sha256(head + self.na.tobytes() + content).hexdigest()


NULL = RVector.of("NULL")
