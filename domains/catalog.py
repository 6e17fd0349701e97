"""Find packs in a data folder."""

import re
from pathlib import Path

from domains.pack import PACK_FILE, Pack
from vakra_common.errors import InputError, did_you_mean, shorten
from vakra_common.files import data_folder

BUILT_IN = "european_football"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,47}")


def pack_folder(name: str, data: Path | None = None) -> Path:
    if not _NAME.fullmatch(name) or name == "all":
        raise InputError(
            f"{shorten(name)!r} cannot name a domain. Use up to 48 letters, digits, '_' and '-', "
            "starting with a letter or digit, and not the word 'all'."
        )
    return data_folder(data) / name


def domain_names(data: Path | None = None) -> list[str]:
    installed = {path.parent.name for path in data_folder(data).glob(f"*/{PACK_FILE}")}
    return sorted({name for name in installed if _NAME.fullmatch(name)} | {BUILT_IN})


def open_pack(name: str, data: Path | None = None) -> Pack:
    folder = pack_folder(name, data)
    if name == BUILT_IN:
        from domains.european_football import ensure_built

        return ensure_built(folder)
    if name == "bpo" and not (folder / PACK_FILE).exists():
        raise InputError("The benchmark's 'bpo' domain is left out: it is not SQL over a database.")
    if not (folder / PACK_FILE).exists():
        raise InputError(
            f"No domain {name!r} in {folder.parent}. {did_you_mean(name, domain_names(data))}\n"
            "Add one with 'vakra-domains import' or 'vakra-domains compile', or set --data."
        )
    return Pack(folder)
