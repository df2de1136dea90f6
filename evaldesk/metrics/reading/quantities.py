"""The amounts, dates, times and codes that a text gives, and how two of them relate."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from evaldesk.metrics.reading.units import Unit

_ROUNDING = Decimal("0.02")
# From here on, dropping the decimals changes a number by little.
_LARGE = 10
_HALF_DAY = 12 * 60


class Relation(Enum):
    """Of what an output gives to what a reference gives."""

    SAME = auto()
    VAGUER = auto()
    """It agrees as far as it goes: a year for a date."""
    DIFFERENT = auto()
    UNRELATED = auto()
    """It measures something else."""


@dataclass(slots=True, kw_only=True)
class Quantity:
    text: str
    start: int
    end: int
    ends_range: bool = False
    """It and the quantity before it are a range, as in "10 to 20"."""

    def relation_of(self, other: Quantity) -> Relation:
        raise NotImplementedError


@dataclass(slots=True, kw_only=True)
class Amount(Quantity):
    value: Decimal
    unit: Unit | None = None
    scale: int = 1
    """The word that multiplied it, such as "million". It is part of `value`."""
    is_ordinal: bool = False

    @property
    def year(self) -> int | None:
        """If it can be one."""
        digits = self.text[:4]
        return int(digits) if not self.unit and digits.isdecimal() and self.value == int(digits) >= 1000 else None

    def relation_of(self, other: Quantity) -> Relation:
        if isinstance(other, Date) and self.year and other.year:
            return Date(text="", start=0, end=0, year=self.year).relation_of(other)
        if not isinstance(other, Amount):
            return Relation.UNRELATED
        if self.is_within(other, Decimal(0)):
            return Relation.SAME
        if self.unit == other.unit and other.value == self.value.to_integral_value() and abs(self.value) >= _LARGE:
            return Relation.VAGUER
        is_alike = self.unit.dimension == other.unit.dimension if self.unit and other.unit else self.unit == other.unit
        is_alike = is_alike and bool(self.year) == bool(other.year) and self.is_ordinal == other.is_ordinal
        return Relation.DIFFERENT if is_alike else Relation.UNRELATED

    def is_within(self, other: Amount, allowed: Decimal) -> bool:
        """Whether the other amount is this one, give or take `allowed` of this one's unit."""
        ours, theirs, value = self.unit, other.unit, other.value
        if ours and theirs and ours != theirs:
            if ours.dimension != theirs.dimension:
                return False
            if ours.is_rough != theirs.is_rough:
                allowed = max(allowed, abs(self.value) * _ROUNDING)
            return abs(value * theirs.size - self.value * ours.size) <= allowed * ours.size
        if ours != theirs and (unit := ours or theirs) and unit.dimension == "percent":
            # Beside a percentage, 0.35 is a share and 35 is a percentage without its sign.
            bare = value if ours else self.value
            if abs(bare) < 1:
                value = value * 100 if ours else value / 100
        # Subtracting would round a very long number.
        return value == self.value or (allowed > 0 and abs(value - self.value) <= allowed)


@dataclass(slots=True, kw_only=True)
class Date(Quantity):
    year: int | None = None
    month: int | None = None
    day: int | None = None
    is_decade: bool = False

    def relation_of(self, other: Quantity) -> Relation:
        if isinstance(other, Amount) and other.year:
            other = Date(text="", start=0, end=0, year=other.year)
        if not isinstance(other, Date):
            return Relation.UNRELATED
        if (self.is_decade or other.is_decade) and self.year and other.year:
            if self.year // 10 != other.year // 10:
                return Relation.DIFFERENT
            return Relation.SAME if self.is_decade else Relation.VAGUER
        parts = [(self.year, other.year), (self.month, other.month), (self.day, other.day)]
        shared = [(ours, theirs) for ours, theirs in parts if ours and theirs]
        if not shared:
            return Relation.UNRELATED
        if any(ours != theirs for ours, theirs in shared):
            return Relation.DIFFERENT
        return Relation.VAGUER if any(ours and not theirs for ours, theirs in parts) else Relation.SAME


@dataclass(slots=True, kw_only=True)
class Time(Quantity):
    minutes: int
    """Since midnight."""
    is_certain: bool
    """It says whether it is before or after noon."""

    def relation_of(self, other: Quantity) -> Relation:
        if not isinstance(other, Time):
            return Relation.UNRELATED
        period = 2 * _HALF_DAY if self.is_certain and other.is_certain else _HALF_DAY
        return Relation.SAME if (self.minutes - other.minutes) % period == 0 else Relation.DIFFERENT


@dataclass(slots=True, kw_only=True)
class Code(Quantity):
    """Digits that name something, such as a phone number or a version."""

    digits: str

    def relation_of(self, other: Quantity) -> Relation:
        if isinstance(other, Code):
            return Relation.SAME if self.digits == other.digits else Relation.DIFFERENT
        return Relation.SAME if other.text == self.digits else Relation.UNRELATED
