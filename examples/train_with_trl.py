"""Train a model with TRL's GRPO: `python examples/train_with_trl.py MODEL [STEPS]`.

It needs `pip install trl`, and a model whose chat template has tool calls.
"""

import json
import sys

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from vakra_mcp import Env

DOMAIN = "european_football"


class Episode:
    """TRL offers each public method as a tool. Ours differ by task, so one method calls them."""

    def __init__(self):
        self.env = Env(DOMAIN, shortlist=5)

    def reset(self, task_id, **other_columns):
        task = self.env.reset(task_id)
        tools = "\n".join(json.dumps(tool["function"]) for tool in task.tools)
        return f"Run these tools with call_tool:\n{tools}\n\n{task.prompt}"

    def call_tool(self, name: str, arguments: dict) -> str:
        """Run one of the task's tools.

        Args:
            name: The tool's name.
            arguments: Its arguments.
        """
        return self.env.call(name, arguments)


def reward(environments, completions, **other_columns):
    """The answer is the model's last message, which TRL gives only to a reward function."""
    rewards = []
    for episode, messages in zip(environments, completions, strict=True):
        answer = messages[-1].get("content") if messages[-1]["role"] == "assistant" else ""
        rewards.append(episode.env.submit(answer, messages=messages).reward)
    return rewards


def train(model, steps):
    train_ids, _ = Env(DOMAIN, capability=2).hold_out(0.2, seed=0)
    rows = [{"prompt": [{"role": "user", "content": ""}], "task_id": id} for id in train_ids]
    trainer = GRPOTrainer(
        model=model,
        train_dataset=Dataset.from_list(rows),
        environment_factory=Episode,
        reward_funcs=reward,
        args=GRPOConfig(
            output_dir="trained",
            max_steps=steps,
            max_tool_calling_iterations=20,
            bf16=False,  # so that it also runs on a CPU
            logging_steps=1,
            report_to="none",
        ),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    train(sys.argv[1], steps=int(sys.argv[2]) if sys.argv[2:] else 100)
