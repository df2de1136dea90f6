"""Units of measure, in English and Korean."""

from decimal import Decimal
from typing import NamedTuple


class Unit(NamedTuple):
    """A unit of measure. Those of one dimension convert into each other."""

    dimension: str
    size: Decimal
    """In the dimension's smallest or usual unit."""
    is_rough: bool = False
    """People round when they convert it: miles to kilometres, or months to days."""


_DAY = 86_400
# Each row: the dimension, the size, whether it is rough, and the spellings.
_TABLE: list[tuple[str, str | int, bool, str]] = [
    ("duration", "0.001", False, "ms|millisecond|milliseconds|밀리초"),
    ("duration", 1, False, "sec|secs|second|seconds|초"),
    ("duration", 60, False, "min|mins|minute|minutes|분"),
    ("duration", 3600, False, "h|hr|hrs|hour|hours|시간"),
    ("duration", _DAY, False, "day|days|business day|business days|working day|working days|calendar days|일|영업일"),
    ("duration", 7 * _DAY, False, "week|weeks|주|주일"),
    ("duration", 30 * _DAY, True, "month|months|개월|달"),
    ("duration", 360 * _DAY, True, "year|years|yr|yrs|년|세|살"),
    ("length", "0.001", False, "mm|millimeter|millimeters|millimetre|millimetres|밀리미터"),
    ("length", "0.01", False, "cm|centimeter|centimeters|centimetre|centimetres|센티미터|센티"),
    ("length", 1, False, "m|meter|meters|metre|metres|미터"),
    ("length", 1000, False, "km|kilometer|kilometers|kilometre|kilometres|킬로미터"),
    ("length", "0.0254", True, "inch|inches|인치"),
    ("length", "0.3048", True, "ft|foot|feet|피트"),
    ("length", "0.9144", True, "yard|yards"),
    ("length", "1609.344", True, "mi|mile|miles|마일"),
    ("area", 1, False, "m^2|m2|square meters|square metres|제곱미터"),
    ("area", 10**6, False, "km^2|km2|sq km|square kilometers|square kilometres|제곱킬로미터"),
    ("area", "0.0929", True, "sq ft|square feet"),
    ("area", 2_589_988, True, "sq mi|square miles"),
    ("area", "3.3058", True, "평"),
    ("speed", 1, False, "km/h|kph|kilometers per hour|kilometres per hour"),
    ("speed", "1.609344", True, "mph|miles per hour"),
    ("mass", "0.001", False, "mg|milligram|milligrams|밀리그램"),
    ("mass", 1, False, "g|gram|grams|그램"),
    ("mass", 1000, False, "kg|kilogram|kilograms|kilo|kilos|킬로그램"),
    ("mass", 10**6, False, "ton|tons|tonne|tonnes|톤"),
    ("mass", "28.3495", True, "oz|ounce|ounces"),
    ("mass", "453.592", True, "lb|lbs"),
    ("volume", 1, False, "ml|milliliter|milliliters|millilitre|millilitres|밀리리터"),
    ("volume", 1000, False, "l|liter|liters|litre|litres|리터"),
    ("data", 1, False, "kb|kilobytes"),
    ("data", 10**3, False, "mb|megabytes"),
    ("data", 10**6, False, "gb|gigabytes|기가"),
    ("data", 10**9, False, "tb|terabytes"),
    ("celsius", 1, False, "°c|° c|degrees celsius"),
    ("fahrenheit", 1, False, "°f|° f|degrees fahrenheit"),
    ("percent", 1, False, "%|percent|per cent|퍼센트|프로"),
    ("percentage points", 1, False, "%p|%포인트|percentage point|percentage points|퍼센트포인트"),
    ("dollars", 1, False, "$|usd|dollar|dollars|달러"),
    ("dollars", "0.01", False, "¢|cent|cents|센트"),
    ("euros", 1, False, "€|eur|euro|euros|유로"),
    ("sterling", 1, False, "£|gbp"),
    ("yen", 1, False, "¥|jpy|yen|엔"),
    ("won", 1, False, "₩|krw|원"),
    ("times", 1, False, "times|회|번|차례"),
    ("people", 1, False, "people|person|persons|명|인"),
    ("things", 1, False, "개|건|장|마리|권|가지|곳"),
]
UNITS = {
    spelling: Unit(dimension, Decimal(size), is_rough)
    for dimension, size, is_rough, spellings in _TABLE
    for spelling in spellings.split("|")
}
PERCENT = UNITS["%"]
