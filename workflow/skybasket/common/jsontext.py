"""JSON in which decimals are numbers with all their digits, which the standard encoder cannot write."""

import dataclasses
import json
import math
from decimal import Decimal
from typing import Any


def plain_decimal(value: Decimal, grouping: str = "") -> str:
    text = f"{value:{grouping}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def to_json(value: Any) -> str:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(str(key))}: {to_json(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_json, value)) + "]"
    if isinstance(value, Decimal):
        return plain_decimal(value)
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    return json.dumps(value, default=lambda other: other.isoformat() if hasattr(other, "isoformat") else str(other))
