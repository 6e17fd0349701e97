"""The guide in docs/own-database.md, run as written but for the model's address."""

import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.runner.scripted import ScriptedModel, calls, says

PAGE = (Path(__file__).parents[3] / "docs/own-database.md").read_text()
GUIDE = PAGE.partition("\n## The sample domain\n")[0]
ONE_STREAM = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


def knows_only_prices(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        return says("2")
    return calls("count_products_by_price", {"price_above": 40})


def test_the_guide_leads_from_a_database_to_a_report(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "VAKRA_DATA": str(tmp_path / "data")}
    with closing(ScriptedModel()) as model:
        model.script = knows_only_prices
        script = "".join(re.findall(r"(?s)```sh\n(.*?)```", GUIDE))
        script = script.replace("http://localhost:11434/v1", model.url)
        assert model.url in script
        finished = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, text=True, **ONE_STREAM
        )
    assert finished.returncode == 0, finished.stdout
    [shown] = re.findall(r"(?s)```text\n(.*?)```", GUIDE)
    assert finished.stdout.startswith(shown)
    assert re.search(r"tool.selection\D+3\b", finished.stdout, re.IGNORECASE), finished.stdout
    assert "How many products cost over 40?" in (tmp_path / "report.html").read_text()
