"""The benchmark's starting tables, from its universe file or from a gold set-up call."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml

from domains.model import Source, Universe, Vocabulary
from vakra_common.errors import InputError
from vakra_common.files import read_text

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_universes(path: Path) -> dict[str, list[Universe]]:
    """Each domain's universes, in file order."""
    try:
        entries = yaml.load(read_text(path), _LOADER) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(entries, dict):
        raise InputError(f"{path} does not map ids to universes. Restore that file.")
    universes = defaultdict(list)
    for id, entry in entries.items():
        try:
            vocabulary: Vocabulary = "sel" if entry.get("server_type") == "selection" else "slot"
            universes[entry["domain"]].append(universe_of(str(id), vocabulary, entry["init_args"]))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: universe {id} is malformed. Restore that file.") from error
    return dict(universes)


def universe_of(id: str, vocabulary: Vocabulary, arguments: Any) -> Universe:
    """From the arguments of `initialize_active_data`. Raises ValueError if they are malformed."""
    try:
        joins = [(left, right) for left, right, *_ in arguments.get("condition_sequence") or ()]
        sources = [
            Source(
                table=table["original_table_name"],
                alias=alias,
                prefix=table["modified_table_name"] if alias or joins else "",
            )
            for alias, table in arguments["alias_to_table_dict"].items()
        ]
        # With nothing to join on, the benchmark's server keeps only the last table.
        kept = sources if joins and sources else [sources[-1]]
        return Universe(id=id, vocabulary=vocabulary, sources=tuple(kept), joins=tuple(joins))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError("its alias_to_table_dict or condition_sequence is malformed") from error
