"""Every cause that a verdict can give: its stage, its meaning, and what to do about it."""

from enum import Enum
from typing import Literal, NamedTuple

Stage = Literal["policy", "tool_selection", "argument_names", "argument_values", "final_response"]
Bottleneck = Literal["entity_disambiguation", "cross_source_alignment", "field_semantics"]


class About(NamedTuple):
    stage: Stage | None  # None: the episode is undecided, or it is unfinished
    meaning: str
    advice: str  # what to change in the agent; for an undecided episode, how to get a verdict
    bottleneck: Bottleneck | None = None
    other_stages: tuple[Stage, ...] = ()  # where the same slip can also be made
    is_unfinished: bool = False  # it fails, but shows no weakness at any stage


class Cause(Enum):
    """A member's name is what reports show. A test holds docs/verdicts.md to this list."""

    forbidden_call = About(
        "policy",
        "It called a tool that the policy forbids.",
        "Check each call against the policy in code, or hide the forbidden tools from the model. "
        "A line in the prompt is easily ignored.",
    )

    invented_tool = About(
        "tool_selection",
        "It called a tool that does not exist.",
        "Use the model's native tool calls, and after an unknown name show it the real ones "
        "and let it try again.",
    )
    look_alike_tool = About(
        "tool_selection",
        "It called a tool with a similar name or purpose.",
        "Show fewer tools, with their descriptions whole, and have the model check that a tool "
        "returns the very field that the question asks for.",
        "field_semantics",
    )
    wrong_tool = About(
        "tool_selection",
        "It called an unrelated tool in the step's place.",
        "Have the model say what it needs next before it picks a tool, and offer only the tools "
        "that a search for that need finds.",
    )
    skipped_step = About(
        "tool_selection",
        "It went on to a later step without this one.",
        "Have the model plan the steps first, and say where each argument comes from: the "
        "question or an earlier result, never its memory.",
    )
    stopped_early = About(
        "tool_selection",
        "It made no call for this step or any later one.",
        "Before you accept an answer, check that a result supports every part of the question, "
        "and send the model back if not. Check the limit on steps, too.",
    )

    invented_argument = About(
        "argument_names",
        "It passed an argument that the tool lacks.",
        "Give the model each tool's whole schema, turn on strict tool calls, and let it try "
        "again after an error.",
    )
    missing_argument = About(
        "argument_names",
        "It left out a required argument.",
        "Check that the schemas reach the model with their required lists, and let it try again "
        "after an error.",
    )
    malformed_arguments = About(
        "argument_names",
        "Its arguments were not a JSON object.",
        "Turn on strict tool calls or constrained decoding. Check the chat template, and that "
        "the token limit does not cut a call short.",
    )

    wrong_entity = About(
        "argument_values",
        "It passed the name or id of the wrong thing.",
        "Have the model copy names and ids from the question or a result. Where several match, "
        "have it tell them apart by the question's other facts.",
        "entity_disambiguation",
    )
    case_or_format = About(
        "argument_values",
        "It wrote the right value in the wrong form.",
        "Have the model write a value as the tool's description or the data has it, and try "
        "another spelling after an empty result.",
        "entity_disambiguation",
    )
    wrong_type = About(
        "argument_values",
        "It passed a value of a type that the tool refuses.",
        "Convert each argument to its schema's type before the call, or turn on strict tool calls.",
    )
    wrong_value = About(
        "argument_values",
        "It passed a wrong number, date or other value.",
        "Have the model check each value against the question and the argument's description, "
        "with its unit and its bounds.",
    )
    wrong_column = About(
        "argument_values",
        "It used another column of the table.",
        "Show the model every column with its sample values, and have it match the question's "
        "words to columns before the first call.",
        "field_semantics",
        other_stages=("tool_selection", "final_response"),
    )
    wrong_option = About(
        "argument_values",
        "It chose another condition, order or operation.",
        "Have the model restate each condition first: 'at least' or 'more than', highest or "
        "lowest, a count or a sum.",
    )
    wrong_handle = About(
        "argument_values",
        "It passed the wrong handle.",
        "Make one table call at a time, and remind the model that each gives a new handle, "
        "which the next call must use.",
        other_stages=("final_response",),
    )
    value_not_carried = About(
        "argument_values",
        "It did not pass on what an earlier call gave.",
        "Make a call wait for the results that it depends on, keep those in the context, and "
        "have the model copy the value exactly.",
    )
    value_not_carried_across_sources = About(
        "argument_values",
        "It did not carry a value from a document to an API, or the other way.",
        "Have the model write down the value that a result gives, and put it in the form that "
        "the next tool or search needs.",
        "cross_source_alignment",
    )
    retrieval_missed = About(
        "argument_values",
        "Its search did not find the passage needed.",
        "Search for one fact at a time, with the thing's full name, and search again in other "
        "words when no passage has it.",
    )

    wrong_answer = About(
        "final_response",
        "Its answer differs from gold's.",
        "Have the model answer from the results alone, with every item and no more, and end "
        "with an ANSWER: line. Check that long results reach it whole.",
    )
    ungrounded_answer = About(
        "final_response",
        "It gave an answer that no response supports.",
        "Tell the model to say 'ANSWER: cannot answer' when its tools do not give the answer, "
        "and never to answer from memory.",
    )
    no_answer = About(
        "final_response",
        "It gave no answer.",
        "End every episode with an answer: at the limit on steps, ask for one with tools off.",
    )
    wrong_refusal = About(
        "final_response",
        "It refused a task that can be answered.",
        "Have the model read its results again before it refuses, and soften any instruction "
        "that makes refusing the safe choice.",
    )

    not_attempted = About(
        None,
        "It made no call and gave no answer.",
        "Check that the agent gets the task's prompt and tools, and that its answer is submitted.",
        is_unfinished=True,
    )
    crashed = About(
        None,
        "It ended with an error, before any faulty call.",
        "Read the error in the episode's reason. Mend it, or raise the limit that it names.",
        is_unfinished=True,
    )

    no_task = About(
        None, "The calls belong to no task of the domain.", "Call start_task before other tools."
    )
    no_gold = About(
        None,
        "The task has no gold, or `--policy` replaced the policy it rests on.",
        "Give --gold if you have it, or play the task under its own policy.",
    )
    broken_gold = About(
        None,
        "Gold's calls fail, or do not give gold's answer.",
        "Run 'vakra-domains check', and compile or import the domain again.",
    )
    faulty_gold = About(
        None,
        "A label says that gold does not answer the question.",
        "Correct the task, or leave it out with --tasks.",
    )
    labelled = About(
        None,
        "A label gave the verdict. It can also be a failure, at any stage.",
        "Read the label's note.",
    )
    gold_breaks_policy = About(
        None, "Gold breaks the policy in force.", "Correct the policy, or leave the task out."
    )
    needs_judge = About(
        None,
        "The rules cannot settle the answer, and there is no judge.",
        "Have the agent end with an ANSWER: line, or give --judge-url or --labels.",
    )
    judge_failed = About(
        None,
        "The judge was asked, and gave no ruling.",
        "Check the judge's endpoint and model, and evaluate again.",
    )
    possible_coincidence = About(
        None,
        "The answer is right, but its evidence may be chance.",
        "Let a judge (--judge-url) or your own labels (--labels) settle it.",
    )
    provider_error = About(
        None,
        "The model's endpoint failed, or the run was cut off.",
        "Run the same vakra-run command again. It plays only what is left.",
    )
    tool_not_offered = About(
        None,
        "It missed a step whose tool no list or search gave it.",
        "Raise --shortlist, and play the task again.",
    )
    tool_failed = About(
        None,
        "A call that it needed could not run, was lost or hit a limit.",
        "Remove the obstacle that the reason names, and play the task again.",
    )
    unreadable_table = About(
        None,
        "It has the right table, but its tools show only three rows.",
        "Leave the task out: no agent can read its answer.",
    )
    unchecked_policy = About(
        None,
        "It would pass, but its policy could not be checked.",
        "Write the policy in a form that is checked, or label the episode.",
    )
    replay_differs = About(
        None,
        "A call no longer gives the recorded response.",
        "Restore the database and the limits that the run had, or play the task again.",
    )
    pack_changed = About(
        None,
        "It was played on a version of the domain that is not there.",
        "Restore that version of the pack, or play the task again.",
    )
    no_domain = About(
        None,
        "Its domain is not in the data folder.",
        "Give the server's --data, or import or compile the domain.",
    )
    damaged_trace = About(
        None, "Its trace cannot be read.", "Restore the trace file, or play the task again."
    )
    bad_input = About(
        None,
        "A file that it needs cannot be used.",
        "Mend the file that the reason names, and evaluate again.",
    )
    evaluator_bug = About(None, "The evaluator itself failed.", "Report it, with the reason.")
