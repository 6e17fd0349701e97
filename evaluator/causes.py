"""Every cause that a verdict can give, with its stage, its meaning and its bottleneck."""

from enum import Enum
from typing import Literal, NamedTuple

Stage = Literal["policy", "tool_selection", "argument_names", "argument_values", "final_response"]
Bottleneck = Literal["entity_disambiguation", "cross_source_alignment", "field_semantics"]


class About(NamedTuple):
    stage: Stage | None  # None: the episode is undecided, or it is unfinished
    meaning: str
    bottleneck: Bottleneck | None = None
    other_stages: tuple[Stage, ...] = ()  # where the same slip can also be made
    is_unfinished: bool = False  # it fails, but shows no weakness at any stage


class Cause(Enum):
    """A member's name is what reports show. A test holds docs/verdicts.md to this list."""

    forbidden_call = About("policy", "It called a tool that the policy forbids.")

    invented_tool = About("tool_selection", "It called a tool that does not exist.")
    look_alike_tool = About(
        "tool_selection", "It called a tool with a similar name or purpose.", "field_semantics"
    )
    wrong_tool = About("tool_selection", "It called an unrelated tool in the step's place.")
    skipped_step = About("tool_selection", "It went on to a later step without this one.")
    stopped_early = About("tool_selection", "It made no call for this step or any later one.")

    invented_argument = About("argument_names", "It passed an argument that the tool lacks.")
    missing_argument = About("argument_names", "It left out a required argument.")
    malformed_arguments = About("argument_names", "Its arguments were not a JSON object.")

    wrong_entity = About("argument_values", "It named another thing.", "entity_disambiguation")
    case_or_format = About(
        "argument_values", "It wrote the right value in the wrong form.", "entity_disambiguation"
    )
    wrong_type = About("argument_values", "It passed a value of a type that the tool refuses.")
    wrong_value = About("argument_values", "It passed a wrong number, date or other value.")
    wrong_column = About(
        "argument_values",
        "It used another column of the table.",
        "field_semantics",
        other_stages=("tool_selection", "final_response"),
    )
    wrong_option = About("argument_values", "It chose another condition, order or operation.")
    wrong_handle = About(
        "argument_values", "It used another of its tables.", other_stages=("final_response",)
    )
    value_not_carried = About("argument_values", "It did not pass on what an earlier call gave.")
    value_not_carried_across_sources = About(
        "argument_values",
        "It did not carry a value from a document to an API, or the other way.",
        "cross_source_alignment",
    )
    retrieval_missed = About("argument_values", "Its search did not find the passage needed.")

    wrong_answer = About("final_response", "Its answer differs from gold's.")
    ungrounded_answer = About("final_response", "It gave an answer that no response supports.")
    no_answer = About("final_response", "It gave no answer.")
    wrong_refusal = About("final_response", "It refused a task that can be answered.")

    not_attempted = About(None, "It made no call and gave no answer.", is_unfinished=True)
    crashed = About(None, "It ended with an error, before any faulty call.", is_unfinished=True)

    no_task = About(None, "The calls belong to no task of the domain.")
    no_gold = About(None, "The task has no gold, or `--policy` replaced the policy it rests on.")
    broken_gold = About(None, "Gold's calls fail, or do not give gold's answer.")
    faulty_gold = About(None, "A label says that gold does not answer the question.")
    labelled = About(None, "A label gave the verdict. It can also be a failure, at any stage.")
    gold_breaks_policy = About(None, "Gold breaks the policy in force.")
    needs_judge = About(None, "The rules cannot settle the answer, and there is no judge.")
    judge_failed = About(None, "The judge was asked, and gave no ruling.")
    possible_coincidence = About(None, "The answer is right, but its evidence may be chance.")
    provider_error = About(None, "The model's endpoint failed, or the run was cut off.")
    tool_not_offered = About(None, "It missed a step whose tool no list or search gave it.")
    tool_failed = About(None, "A call that it needed could not run, was lost or hit a limit.")
    unreadable_table = About(None, "It has the right table, but its tools show only three rows.")
    unchecked_policy = About(None, "It would pass, but its policy could not be checked.")
    replay_differs = About(None, "A call no longer gives the recorded response.")
    pack_changed = About(None, "It was played on a version of the domain that is not there.")
    no_domain = About(None, "Its domain is not in the data folder.")
    damaged_trace = About(None, "Its trace cannot be read.")
    bad_input = About(None, "A file that it needs cannot be used.")
    evaluator_bug = About(None, "The evaluator itself failed.")
