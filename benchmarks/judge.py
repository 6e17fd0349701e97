"""Put easy cases to a real judge: does it keep to the format, and does it rule rightly?

Run: python -m benchmarks.judge, after tests/runner/setup_local_model.sh. The cases are
model-labelled.
"""

import os
import tempfile
from collections.abc import Iterator

from benchmarks.local_model import llama_server
from evaluator.judge import Judge, JudgeError, Ruling

PAIRS = [  # question, gold, the same in other words, something else
    ("Which country is Boston in?", "USA", "The United States", "Canada"),
    ("What is the player's gender?", "M", "Male", "Female"),
    ("Who scored most?", "Lionel Messi", "Messi did.", "Ronaldo did."),
    ("What does the motto urge?", "keep on fighting", "Never give up.", "Rest often."),
]


def rulings(judge: Judge) -> Iterator[tuple[bool, Ruling | JudgeError]]:
    """The right verdict on each case, and what the judge made of it."""
    for question, gold, same, other in PAIRS:
        for answer, expected in ((same, True), (other, False)):
            try:
                yield expected, judge.correct(question=question, answer=answer, gold=gold)
            except JudgeError as error:
                yield expected, error


def main() -> None:
    with tempfile.TemporaryDirectory() as cache, llama_server() as url:
        os.environ["VAKRA_JUDGE_CACHE"] = cache
        results = list(rulings(Judge(url, "local")))
    for expected, result in results:
        print(f"expected {expected}: {result!r}")
    given = [(expected, result.holds) for expected, result in results if isinstance(result, Ruling)]
    right = sum(expected == holds for expected, holds in given)
    print(f"{len(given)} of {len(results)} well-formed, {right} right")


if __name__ == "__main__":
    main()
