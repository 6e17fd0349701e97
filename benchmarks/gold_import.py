"""Peak memory of importing a 400 MB gold file. Run: python -m benchmarks.gold_import"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from domains.model import Manifest
from domains.pack import Pack
from domains.pack_writer import write_pack

SIZE = 400_000_000
LIMIT = 500_000_000
# Most answers are small; every tenth is about 10 MB, as the largest published histories are.
ROW_COUNTS = (250_000, *[2_000] * 9)


def write_gold(path: Path) -> int:
    answers = [json.dumps([[f"Name {n}", n, n / 7] for n in range(rows)]) for rows in ROW_COUNTS]
    path.parent.mkdir(parents=True)
    count = 0
    with path.open("w") as file:
        while file.tell() < SIZE:
            answer = answers[count % len(answers)]
            file.write("," if count else "[")
            file.write(f'{{"uuid": "{count}", "output": [{{"query": "?", "answer": {answer}}}]}}')
            count += 1
        file.write("]")
    return count


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        data, dataset = Path(name, "data"), Path(name, "dataset")
        count = write_gold(dataset / "train/capability_4_multiturn/output/trains.json")
        write_pack(data / "trains", Manifest(name="trains", dialect="published"))
        command = ["import", "trains", f"--dataset={dataset}", f"--data={data}"]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "domains", *command], check=True, capture_output=True)
        seconds = time.perf_counter() - start
        imported = Pack(data / "trains").count("tasks")
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
    print(f"{imported} of {count} tasks in {seconds:.0f} s, peak memory {peak / 1e6:.0f} MB")
    sys.exit(imported != count or peak > LIMIT)


if __name__ == "__main__":
    main()
