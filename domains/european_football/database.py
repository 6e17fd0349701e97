"""The sample database: real clubs and grounds from CSV files, and seeded seasons."""

import csv
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from random import Random

TABLES = Path(__file__).parent / "tables"

_SEED = 1899
_SEASON_STARTS = (date(2021, 8, 14), date(2022, 8, 13), date(2023, 8, 12))
_BETWEEN_MATCHDAYS = timedelta(weeks=3)
_CHANCES_A_MATCH = 8

Row = Sequence[object]


def write_database(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row
        connection.executescript((TABLES / "schema.sql").read_text("utf-8"))
        for table in ("leagues", "stadiums", "teams"):
            with (TABLES / f"{table}.csv").open(encoding="utf-8", newline="") as file:
                _insert(connection, table, list(csv.reader(file))[1:])
        teams = connection.execute(
            "SELECT * FROM teams JOIN stadiums USING (stadium_name) ORDER BY teams.rowid"
        ).fetchall()
        dice = Random(_SEED)
        matches = enumerate(_matches(teams, dice), 1001)
        _insert(connection, "matches", ((match_id, *match) for match_id, match in matches))
        _insert(connection, "tickets", _tickets(teams, dice))
        connection.executescript((TABLES / "standings.sql").read_text("utf-8"))


def _insert(connection: sqlite3.Connection, table: str, rows: Iterable[Row]) -> None:
    rows = list(rows)
    places = ", ".join("?" * len(rows[0]))
    with connection:
        connection.executemany(f"INSERT INTO {table} VALUES ({places})", rows)


def _matches(teams: list[sqlite3.Row], dice: Random) -> Iterator[Row]:
    leagues: dict[str, list[sqlite3.Row]] = {}
    for team in teams:
        leagues.setdefault(team["league_name"], []).append(team)
    for start in _SEASON_STARTS:
        for league, members in leagues.items():
            draw = sorted(members, key=lambda _: dice.random())
            for matchday, home, away in _double_round_robin(draw):
                day = start + (matchday - 1) * _BETWEEN_MATCHDAYS
                yield (
                    *(league, _season(start), matchday, day.isoformat()),
                    *(home["team_name"], away["team_name"]),
                    *(_goals(home, dice, advantage=40), _goals(away, dice, advantage=0)),
                    _between(home["capacity"] * 6 // 10, home["capacity"], dice),
                )


def _double_round_robin(
    teams: list[sqlite3.Row],
) -> Iterator[tuple[int, sqlite3.Row, sqlite3.Row]]:
    """The circle method: one team stays put, the rest rotate, and the sides swap every round."""
    for matchday in range(1, 2 * len(teams) - 1):
        for index in range(len(teams) // 2):
            first, second = teams[index], teams[-1 - index]
            yield (matchday, first, second) if matchday % 2 else (matchday, second, first)
        teams = [teams[0], teams[-1], *teams[1:-1]]


def _goals(team: sqlite3.Row, dice: Random, *, advantage: int) -> int:
    """A bigger ground stands in for a stronger team."""
    per_thousand = 100 + advantage + team["capacity"] // 800
    return sum(_between(1, 1000, dice) <= per_thousand for _ in range(_CHANCES_A_MATCH))


def _tickets(teams: list[sqlite3.Row], dice: Random) -> Iterator[Row]:
    for start in _SEASON_STARTS:
        for team in teams:
            price = _between(18, 40, dice) + team["capacity"] // 2000
            holders = _between(team["capacity"] * 3 // 10, team["capacity"] * 6 // 10, dice)
            season_price = _between(price * 5, price * 6, dice)
            yield team["team_name"], _season(start), price, season_price, holders


def _season(start: date) -> str:
    return f"{start.year}/{start.year + 1}"


def _between(low: int, high: int, dice: Random) -> int:
    """Of Random's methods, only `random()` is promised to stay the same between Pythons."""
    return low + int(dice.random() * (high - low + 1))
