"""From a name to a domain, in a data folder. The sample domain is built on first use."""

from pathlib import Path

from domains.domain import Domain
from domains.pack import BUILT_IN, DOMAIN_NAME, PACK_FILE, Pack, pack_folder
from vakra_common.errors import InputError, did_you_mean
from vakra_common.files import data_folder

__all__ = ["BUILT_IN", "open_pack"]  # released under these names


def domain_names(data: Path | None = None) -> list[str]:
    installed = {path.parent.name for path in data_folder(data).glob(f"*/{PACK_FILE}")}
    return sorted({name for name in installed if DOMAIN_NAME.fullmatch(name)} | {BUILT_IN})


def open_pack(name: str, data: Path | None = None) -> Pack:
    folder = pack_folder(name, data)
    if name == BUILT_IN:
        from domains.european_football import ensure_built

        return ensure_built(folder)
    if not (folder / PACK_FILE).exists():
        raise InputError(
            f"No domain {name!r} in {folder.parent}. {did_you_mean(name, domain_names(data))}\n"
            "Add one with 'vakra-domains import' or 'vakra-domains compile', or set --data."
        )
    return Pack(folder)


def open_domain(name: str, data: Path | None = None, fingerprint: str | None = None) -> Domain:
    """With a trace's fingerprint, the version that it was made on, if that is still there."""
    return Domain(open_pack(name, data).version(fingerprint))


def find_pack(name: str, data: Path | None, fingerprint: str | None = None) -> Pack | None:
    """For a caller that can go on without the pack, and reports its absence elsewhere."""
    try:
        return open_pack(name, data).version(fingerprint)
    except InputError:
        return None
