"""The amounts, dates, times and codes that a text gives, and how two of them relate."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from evaldesk.metrics.reading.units import PERCENT, Unit

# How far off a conversion to or from a rough unit may be, as a share: 12 months are taken for 365 days.
_ROUNDING = Decimal("0.02")
_EARLIEST_YEAR = 1000
# From here on, dropping the decimals changes a number by little.
_LARGE = 10
_MINUTES_IN_HALF_DAY = 12 * 60


class Relation(Enum):
    """How a quantity in an output relates to one in a reference."""

    SAME = auto()
    VAGUER = auto()
    """It agrees as far as it goes: a year for a date."""
    DIFFERENT = auto()
    UNRELATED = auto()
    """It measures something else."""


@dataclass(slots=True, kw_only=True)
class Quantity:
    """An amount, a date, a time or a code, and where in its text it stands."""

    text: str
    start: int
    end: int
    ends_range: bool = False
    """It and the quantity before it are a range, as in "10 to 20"."""

    def relation_of(self, other: Quantity) -> Relation:
        """How the other quantity, from an output, relates to this one, from a reference."""
        raise NotImplementedError


@dataclass(slots=True, kw_only=True)
class Amount(Quantity):
    """A number, with or without a unit."""

    value: Decimal
    unit: Unit | None = None
    scale: int = 1
    """The word that multiplied it, such as "million". It is part of `value`."""
    is_ordinal: bool = False

    @property
    def year(self) -> int | None:
        """The year that it may be, if it is written as four digits and has no unit."""
        digits = self.text[:4]
        if self.unit or not digits.isdecimal():
            return None
        year = int(digits)
        return year if year == self.value and year >= _EARLIEST_YEAR else None

    def relation_of(self, other: Quantity) -> Relation:
        if isinstance(other, Date) and self.year and other.year:
            return Date.of_year(self.year).relation_of(other)
        if not isinstance(other, Amount):
            return Relation.UNRELATED
        if self.is_within(other, Decimal(0)):
            return Relation.SAME
        if self.unit == other.unit and other.value == self.value.to_integral_value() and abs(self.value) >= _LARGE:
            return Relation.VAGUER
        return Relation.DIFFERENT if self._is_same_kind(other) else Relation.UNRELATED

    def is_within(self, other: Amount, allowed: Decimal) -> bool:
        """Whether the other amount is this one, give or take `allowed` of this one's unit."""
        if self.unit and other.unit and self.unit != other.unit:
            if self.unit.dimension != other.unit.dimension:
                return False
            if self.unit.is_rough != other.unit.is_rough:
                allowed = max(allowed, abs(self.value) * _ROUNDING)
            return abs(other.value * other.unit.size - self.value * self.unit.size) <= allowed * self.unit.size
        value = other.value
        # Beside a percentage, 0.35 is a share and 35 is a percentage without its sign.
        if self.unit == PERCENT and not other.unit and abs(other.value) < 1:
            value *= 100
        elif other.unit == PERCENT and not self.unit and abs(self.value) < 1:
            value /= 100
        # Subtracting would round a very long number.
        return value == self.value or (allowed > 0 and abs(value - self.value) <= allowed)

    def _is_same_kind(self, other: Amount) -> bool:
        """Whether one could stand in the other's place. A year or an ordinal cannot stand for a count."""
        dimension = self.unit.dimension if self.unit else None
        other_dimension = other.unit.dimension if other.unit else None
        return (
            dimension == other_dimension and bool(self.year) == bool(other.year) and self.is_ordinal == other.is_ordinal
        )


@dataclass(slots=True, kw_only=True)
class Date(Quantity):
    """A date, of which any part may be left out."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    is_decade: bool = False

    @classmethod
    def of_year(cls, year: int) -> Date:
        return cls(text="", start=0, end=0, year=year)

    def relation_of(self, other: Quantity) -> Relation:
        if isinstance(other, Amount) and other.year:
            other = Date.of_year(other.year)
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
    """A time of day."""

    minutes: int
    """Since midnight."""
    is_certain: bool
    """It says whether it is before or after noon."""

    def relation_of(self, other: Quantity) -> Relation:
        if not isinstance(other, Time):
            return Relation.UNRELATED
        period = 2 * _MINUTES_IN_HALF_DAY if self.is_certain and other.is_certain else _MINUTES_IN_HALF_DAY
        return Relation.SAME if (self.minutes - other.minutes) % period == 0 else Relation.DIFFERENT


@dataclass(slots=True, kw_only=True)
class Code(Quantity):
    """Digits that name something, such as a phone number or a version."""

    digits: str

    def relation_of(self, other: Quantity) -> Relation:
        if isinstance(other, Code):
            return Relation.SAME if self.digits == other.digits else Relation.DIFFERENT
        return Relation.SAME if other.text == self.digits else Relation.UNRELATED
