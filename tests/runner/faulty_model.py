"""A scripted model that knows each task's gold, and strays from it by the faults it is given."""

import json
import re

from domains.replay import replay
from domains.toolbox import Toolbox
from tests.runner.scripted import calls, says

GIVES_UP = "ANSWER: cannot answer"


class FaultyModel:
    """It goes by the conversation alone, so it takes a call made for it as one of its own.

    A fault is given the task, the step's number and gold's call. It returns another call, or None.
    """

    def __init__(self, domain, keys, *faults):
        self.faults = faults
        self.solutions = {}
        for key in keys:
            task, gold = domain.pack.task(key), domain.pack.gold(key)
            steps = replay(Toolbox.for_task(domain, task), gold.calls)
            self.solutions[task.question] = task, steps, gold.answer

    def __call__(self, request):
        messages = request["messages"]
        prompt = [message["content"] for message in messages if message["role"] == "user"][-1]
        question = max((q for q in self.solutions if q in prompt), key=len)
        task, steps, answer = self.solutions[question]
        seen = re.findall(r"already open:\n(.*)", prompt, re.DOTALL)
        seen += [message["content"] for message in messages if message["role"] == "tool"]
        if seen != [step.result.text for step in steps[: len(seen)]]:
            return says(GIVES_UP)
        if len(seen) == len(steps):
            return says(f"ANSWER: {json.dumps(answer)}")
        step = steps[len(seen)]
        number = len(seen) + (task.capability != 1)  # the runner calls get_data itself
        strays = (fault(task, number, step.name, step.arguments) for fault in self.faults)
        return calls(*next(filter(None, strays), (step.name, step.arguments)))


def long_tasks(domain, capability):
    """Those with two steps or more after get_data, no policy, and a question of their own."""
    pack, fewest = domain.pack, 2 + (capability == 1)
    keys = (key for key in pack.task_keys() if key.capability == capability)
    keys = (k for k in keys if len(pack.gold(k).calls) >= fewest and not pack.task(k).policy)
    return list({pack.task(key).question: key for key in keys}.values())
