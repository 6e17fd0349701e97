"""A checkout of IBM/vakra: fetch one, and read each domain's definition from it."""

import json
import os
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from domains.model import Endpoint, Manifest, Retriever, Universe, Vocabulary
from domains.published.importing.endpoints import read_endpoints
from domains.published.importing.served_tools import read_served_tools
from domains.published.records.tasks import universe_of
from domains.published.topics import SERVERS, TOPICS
from vakra_common.errors import InputError
from vakra_common.files import read_text

URL = "https://github.com/IBM/vakra.git"
COMMIT = "a44036ad4e974ce7d0c2cd2179971e2b400dd18f"
EMBEDDING_MODEL = "ibm-granite/granite-embedding-english-r2"

_MODULES = "environment/m3/rest/server"
_LONG_NAMES = f"{_MODULES}/mapping_metadata/all_operation_id_mappings.json"
_UNIVERSES = "environment/configs/mcp_tool_universe_id_mapping.yaml"
_DISTRACTORS = "environment/retrievers/domain_negatives.json"
_DESCRIPTIONS = "environment/retrievers/domain_description_dict.json"
_CHECKSUMS = "tool_checksums.json"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Definition:
    """All of a domain but its database, index and tasks."""

    manifest: Manifest
    endpoints: list[Endpoint]
    universes: list[Universe]


class Checkout:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        modules = (folder / _MODULES).glob("[!_.]*.py")
        self.domains = sorted(module.stem for module in modules)
        if not self.domains:
            raise InputError(
                f"{folder} is not a checkout of IBM/vakra: it has no modules in {_MODULES}. "
                "Correct --repo, or leave it out to fetch one."
            )
        self.domains += [name for name, path in SERVERS.items() if (folder / path).is_file()]
        self._universes = read_universes(folder / _UNIVERSES)
        self._long_names = self._read(_LONG_NAMES).get("files", {})
        self._distractors = self._read(_DISTRACTORS)
        self._descriptions = self._read(_DESCRIPTIONS)
        self._checksums = self._read(_CHECKSUMS)

    def definition(self, name: str) -> Definition:
        if name in SERVERS:
            tools = read_served_tools(self._folder / SERVERS[name])
            return Definition(
                Manifest(name=name, dialect="published", upstream_tools=tools), [], []
            )
        try:
            manifest = self._manifest(name)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"The JSON files of {self._folder} have a malformed entry for {name}. "
                f"Check out commit {COMMIT[:7]}."
            ) from error
        endpoints = read_endpoints(self._folder / _MODULES / f"{name}.py")
        return Definition(manifest, endpoints, self._universes.get(name, []))

    def _manifest(self, name: str) -> Manifest:
        long_names = self._long_names.get(f"{name}.py", {})
        return Manifest(
            name=name,
            dialect="published",
            topic=TOPICS.get(name),
            retrievers=tuple(map(self._retriever, self._distractors.get(name, [name]))),
            embedding_model=EMBEDDING_MODEL,
            # Replay finds the other long names by cutting them.
            aliases={
                long: short
                for long, short in long_names.items()
                if long.rpartition("_v1_")[0] != short
            },
            checksums={
                int(capability): by_domain[name]
                for capability, by_domain in self._checksums.items()
                if capability.isdigit() and name in by_domain
            },
        )

    def _retriever(self, collection: str) -> Retriever:
        described = self._descriptions.get(collection, {}).get("description")
        description = described or f"Search the documents about {collection}."
        return Retriever(name=f"query_{collection}", description=description, collection=collection)

    def _read(self, name: str) -> dict[str, Any]:
        path = self._folder / name
        try:
            content = json.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON ({error}). Restore that file.") from error
        if not isinstance(content, dict):
            raise InputError(f"{path} does not hold a JSON object. Restore that file.")
        return content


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


def fetch_checkout(parent: Path) -> Path:
    """The pinned commit, fetched once. It gets its final name only when it is whole."""
    folder = parent / f"vakra-{COMMIT[:12]}"
    if folder.is_dir():
        return folder
    draft = parent / "vakra.draft"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    _git(draft, "init", "--quiet")
    _git(draft, "fetch", "--quiet", "--depth=1", URL, COMMIT)
    _git(draft, "checkout", "--quiet", "FETCH_HEAD")
    return draft.rename(folder)


def _git(folder: Path, *arguments: str) -> None:
    # Inside a git hook these would point at the caller's own repository.
    inherited = {"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"}
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
    fix = f"Get a copy of {URL} at commit {COMMIT[:7]}, and pass --repo DIR."
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, capture_output=True, text=True
        )
    except FileNotFoundError as error:
        raise InputError(f"Cannot fetch the benchmark: git is not installed. {fix}") from error
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0]
        raise InputError(f"Cannot fetch the benchmark ({cause}).\n{fix}")
