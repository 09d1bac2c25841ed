"""The values of --set."""

from typing import Any

import yaml


def parse_assignments(assignments: list[str]) -> dict[str, Any]:
    """KEY=VALUE texts, with values as YAML reads them."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise ValueError(f"{assignment}: expected KEY=VALUE")
        try:
            overrides[key] = yaml.safe_load(value)
        except yaml.YAMLError as error:
            raise ValueError(f"{assignment}: the value is not valid YAML") from error
    return overrides
