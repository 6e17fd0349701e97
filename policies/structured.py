"""Read the rules that users write in YAML or JSON."""

import re
from dataclasses import replace
from typing import Any

from policies.rules import Match, Policy, PolicyError
from vakra_common.errors import one_line

_EXAMPLES = (
    "'deny: {source: documents}', 'allow: {tool: get_*}', 'documents: {tool: search_*}' "
    "or 'max_calls: 5'"
)
_COUNT = re.compile(r"\s*[0-9]{1,15}(\.0+)?\s*")  # 8, "8" or 8.0, as exports write it


def looks_structured(text: str) -> bool:
    return text.startswith("{") or bool(re.search(r"""(?m)^["']?rules["']?\s*:""", text))


def read_structured(text: str) -> Policy:
    policy = Policy()
    for number, rule in enumerate(_load_rules(text), 1):
        match rule:
            case {"allow": fields, **others} if not others:
                policy = replace(policy, allow=(*policy.allow, _read_match(fields, number)))
            case {"deny": fields, **others} if not others:
                policy = replace(policy, deny=(*policy.deny, _read_match(fields, number)))
            case {"documents": {"tool": str(name), **rest}, **others} if name and not rest | others:
                policy = replace(policy, documents=(*policy.documents, name))
            case {"max_calls": int() | float() | str() as calls, **others} if (
                _COUNT.fullmatch(str(calls)) and not others
            ):
                most = int(float(calls))
                earlier = most if policy.max_calls is None else policy.max_calls
                policy = replace(policy, max_calls=min(most, earlier))
            case _:
                raise PolicyError(f"Policy rule {number} is not understood. Write {_EXAMPLES}.")
    return replace(policy, text=_describe(policy))


def _load_rules(text: str) -> list[Any]:
    import yaml

    try:
        # YAML refuses tabs, which JSON allows.
        document = yaml.safe_load(text.expandtabs(4))
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, AttributeError) as error:
        cause = one_line(str(error), 200)
        raise PolicyError(f"The policy rules are not valid YAML or JSON: {cause}") from error
    match document:
        case {"rules": list(rules), **others} if rules and not others:
            return rules
    raise PolicyError(f"Structured rules are one list under 'rules:', of {_EXAMPLES}.")


def _read_match(fields: Any, number: int) -> Match:
    if isinstance(fields, dict) and fields and fields.keys() <= {"source", "tool"}:
        source, tool = fields.get("source"), fields.get("tool")
        if (
            source in (None, "api", "documents")
            and isinstance(tool, str | None)
            and (source or tool)
        ):
            return Match(source, tool)
    raise PolicyError(
        f"Policy rule {number} needs 'source' (api or documents), 'tool' (a name pattern), or both."
    )


def _describe(policy: Policy) -> str:
    sentences = [f"Tools named {name} are document retrievers." for name in policy.documents]
    sentences += [f"Do not use {match}." for match in policy.deny]
    if policy.allow:
        sentences.append(f"Use only {' and '.join(map(str, policy.allow))}.")
    if policy.max_calls is not None:
        sentences.append(f"Make no more than {policy.max_calls} tool call(s).")
    return " ".join(sentences)
