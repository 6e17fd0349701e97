"""An agent that reads only a drafted question, the tools and their results. It never sees gold.

It takes the routes that come naturally, which are often not gold's, and makes any `slip` named.
"""

import json
import re
from itertools import count
from statistics import median

from anyascii import anyascii

from domains.compiler.words import plural, singular, snake

SIZES = {"milliseconds": 1, "seconds": 1e3, "minutes": 6e4, "bytes": 1, "kilobytes": 1e3}
SIZES |= {"megabytes": 1e6, "centimetres": 1, "metres": 100, "inches": 2.54, "grams": 1}
SIZES |= {"kilograms": 1e3, "thousands": 1e3, "millions": 1e6, None: 1}
SIZES |= {"ounces": 1, "miles": 1, "hours": 1, "days": 1, "cents": 1, "dollars": 100}
WORDS = r"((?:(?! the | whose | with )[A-Za-z ])+?)"
OF = "(?:of|at|by|from|in|on|with)"
PLACES = ["first", "second", "third", "fourth", "fifth"]
LEAST = ("lowest", "smallest", "shortest", "earliest", "fewest")


class Stuck(Exception):
    pass


def plain(text):
    return re.sub(r"\W", "", anyascii(str(text)).lower().replace("&", "and"))


def is_named(title, name):
    """A document may put the last name first."""
    return plain(name) in (plain(title), plain(" ".join(reversed(title.split(", ")))))


def value_of(text):
    return text.strip('"') if text.startswith('"') else json.loads(text.replace(",", ""))


def nested(question):
    """Its sentences as one, with each "it" and "that song" replaced by what it stands for."""
    values = re.findall(r'"[^"]*"', question)
    numbers = count()
    masked = re.sub(r'"[^"]*"', lambda _: f'"{next(numbers)}"', question)
    known = None
    for text in masked.removesuffix(" Round to two decimal places.").split(". "):
        if known:
            end = r"(?=[?.,]| has | have\b| do | also | are |$)"
            text = re.sub(rf"\b(?:its|that [a-z ]+?'s) ([A-Za-z ]+?){end}", r"the \1 of it", text)
            text = re.sub(rf"\b(it\b|that [a-z ]+?{end})", known, text)
        if m := re.fullmatch(r"(?:Consider|I am interested in|I have a question about) (.*)", text):
            known = m[1]
        elif m := re.fullmatch(
            r"I am looking for an? (.*) with (\S+) in the name,? \w+ (.*)", text
        ):
            known = f"the {m[1]} including {m[2]} with {m[3]}"
        elif m := re.fullmatch(r"Among (.*), take the one with (the .*)", text):
            known = f"{m[2]} among {m[1]}"
    return re.sub(r'"(\d+)"', lambda m: values[int(m[1])], text)


class Solver:
    def __init__(self, env, task_id, slip=None):
        self.env, self.task, self.slip, self.slipped = env, env.reset(task_id), slip, False
        self.tools = {tool["function"]["name"]: tool["function"] for tool in self.task.tools}

    def play(self):
        try:
            answer = json.dumps(self.answer(nested(self.task.question)), ensure_ascii=False)
        except Stuck:
            answer = "cannot answer"
        return self.env.submit(f"ANSWER: {answer}")

    def slips(self, kind, matters=True):
        self.slipped |= self.slip == kind and matters
        return self.slip == kind and matters

    def call(self, words, *values):
        name = snake(words)
        rule = "Do not use document" if name.startswith("query_") else "Do not use any other"
        if rule in self.task.prompt and not self.slips("policy"):
            raise Stuck
        arguments = dict(zip(self.tools[name]["parameters"]["properties"], values, strict=False))
        return json.loads(self.env.call(name, arguments))

    def one(self, words, *values):
        [result] = self.call(words, *values).values()
        return result

    def rows(self, words, *values):
        """Each as its key and its name."""
        rows = [list(r.values()) if isinstance(r, dict) else [r] for r in self.one(words, *values)]
        return [(row[0], row[-1]) for row in rows]

    def size(self, words):
        unit = re.search(r"is in (\w+)", self.tools[snake(words)]["description"])
        return SIZES[unit and unit[1]]

    def amount(self, words, key, unit):
        factor = self.size(words) / SIZES[unit]
        return round(self.one(words, key) * (1 if self.slips("unit", factor != 1) else factor), 2)

    def answer(self, text):
        unit = re.search(r", in (\w+)( of [\d,]+ bytes)?\?$", text)
        text, unit = (text[: unit.start()], unit[1]) if unit else (text[:-1], None)
        if m := re.fullmatch(r"Name (.*)", text):
            return self.row(m[1])[2]
        if m := re.fullmatch(rf"Which of (.*) has the ({'|'.join(PLACES)}) (\w+) (.*)", text):
            label = f"number of {m[4]}" if m[3] in ("most", "fewest") else m[4]
            rows = sorted(
                self.pages(self.group(m[1]), label), key=lambda r: r[-1], reverse=m[3] not in LEAST
            )
            return rows[min(PLACES.index(m[2]), len(rows) - 1)][-2]
        if m := re.fullmatch(r"Which of (.*) has (the \w+ [A-Za-z ]+)", text):
            return self.row(f"{m[2]} among {m[1]}")[2]
        if m := re.fullmatch(rf"Which {WORDS} does (.*) have in common with (.*)", text):
            return self.shared(f"the {m[1]} of {m[2]}", f"the {m[1]} of {m[3]}")
        if m := re.fullmatch(
            rf"Which of (the {WORDS} {OF} .*) (?:also have|are also \w+) (.*)", text
        ):
            return self.shared(m[1], f"the {m[2]} with {m[3]}")
        if m := re.fullmatch(rf"How many {WORDS} do (.*) have in all", text):
            noun, rows = self.members(m[2])
            return sum(self.count(m[1], noun, key) for key, _ in rows)
        if m := re.fullmatch(rf"How many {WORDS} (?:does (.*) have|are there (.*))", text):
            if any(name.startswith(snake(f"count {m[1]} by")) for name in self.tools):
                return self.count(*self.group(f"the {m[1]} {m[3] or 'of ' + m[2]}"))
            text = f"What is the number of {m[1]} of {m[2]}"
        if m := re.fullmatch(
            r"How many of (.*) have (?:an? (.*) of )?(more than|at least) (\S+) ?(.*)", text
        ):
            nouns, by, key = self.group(m[1])
            is_strict = (m[3] == "more than") != self.slips("bound", not (m[2] and m[5]))
            label = m[2] or f"number of {m[5]}"
            tool = f"count {nouns} by {by} {'past' if is_strict else 'from'} {label}"
            bound = value_of(m[4]) * (
                SIZES[m[5].split()[0]] / self.size(tool) if m[2] and m[5] else 1
            )
            return self.one(tool, key, int(bound) if bound % 1 == 0 else bound)
        words = "average|mean|total|combined|median"
        m = re.fullmatch(rf"What is the ({words}) {WORDS} of (the {WORDS} {OF} .*)", text)
        if m and m[4] != singular(m[4]):
            word = "mean" if m[1] in ("average", "mean") else "sum"
            browse = snake(f"browse {singular(m[4])} {m[2]}")
            nouns, by, key = group = self.group(m[3])
            if f"{browse}_by_{snake(by)}" in self.tools:
                values = [row[-1] for row in self.pages(group, m[2])]
                values = values[self.slips("row", m[1] != "median") :]
                return round((median if m[1] == "median" else sum)(values), 2)
            return self.amount(f"get {word} {singular(nouns)} {m[2]} by {by}", key, unit)
        m = re.fullmatch(rf"Wh(?:at|o) is the {WORDS} of (the .*)", text)
        if (named := re.fullmatch(rf'the {WORDS} "([^"]*)"', m[2])) and not self.has(
            named[1], m[1]
        ):
            noun, name = named.groups()
            return self.read(m[1], name, lambda t: is_named(t.rpartition(f" ({noun}")[0], name))
        noun, key, name = self.row(m[2])
        if snake(f"get {noun} {m[1]}") in self.tools:
            return self.amount(f"get {noun} {m[1]}", key, unit)
        return self.fact(noun, key, name, m[1])

    def shared(self, one, other):
        theirs = self.members(other)[1]
        return [name for key, name in self.members(one)[1] if (key, name) in theirs]

    def pages(self, group, label):
        nouns, by, key = group
        tool, rows, page = f"browse {singular(nouns)} {label} by {by}", [], 0
        while len(rows) == 25 * page and not self.slips("page", page > 0):
            page += 1
            rows += (list(row.values()) for row in self.one(tool, key, page))
        return rows

    def has(self, noun, label):
        record = self.tools.get(snake(f"get {noun}"), {"description": ""})["description"]
        return snake(f"get {noun} {label}") in self.tools or re.search(
            f"(the|,|and) {label}(,| and| of)", record
        )

    def fact(self, noun, key, name, label):
        if snake(f"get {noun} {label}") in self.tools:
            return list(self.call(f"get {noun} {label}", key).values())[-1]
        if self.has(noun, label):
            return self.call(f"get {noun}", key)[snake(label)]
        return self.read(label, name, lambda title: title.endswith((f" {key})", f"{key} ({noun})")))

    def passages(self, query):
        found = self.call(next(name for name in self.tools if name.startswith("query_")), query)
        return [passage["text"].split("\n") for passage in found["results"]]

    def read(self, label, name, is_title):
        found = [p for p in self.passages(f"{label} of {name}") if is_title(p[0])]
        if not found:
            raise Stuck
        title, text = found[0]
        subject = re.escape(title.rpartition(" (")[0])
        value = re.search(rf"The {label} of {subject} is (.*?)\.( The [\w ]+ of |$)", text)[1]
        number = re.fullmatch(
            rf"([1-9]\d*(\.\d+)?|0\.\d+)( ({'|'.join(filter(None, SIZES))}))?", value
        )
        return json.loads(number[1]) if number else value

    def count(self, nouns, by, key):
        count = self.one(f"count {nouns} by {by}", key) if self.slip != "lists" else None
        listing = f"list {nouns} by {by}"
        if (
            count is None
            and snake(listing) in self.tools
            and len(rows := self.rows(listing, key)) < 50
        ):
            return len(rows)
        return self.one(f"count {nouns} by {by}", key) if count is None else count

    def group(self, phrase):
        """The members' plural, what they are grouped by, and its key."""
        nouns, owner = re.fullmatch(
            rf"the {WORDS} {OF} (the .*|[a-z ]+ (?:id|code) \S+)", phrase
        ).groups()
        if m := re.fullmatch(rf"(?!the ){WORDS} (?:id|code) (\S+)", owner):
            return nouns, m[1], value_of(m[2])
        m = re.fullmatch(rf'the {WORDS} ("[^"]*"|\d+)', owner)
        if not m:
            noun, key, _ = self.row(owner)
            return nouns, noun, key
        role, owner = m.groups()
        noun = self.target(singular(nouns), role)
        if noun:
            return nouns, role, self.row(f"the {noun} {owner}")[1]
        search = f"search {singular(nouns)} {plural(role)}"
        return (
            nouns,
            role,
            self.search(search, owner[1:-1])[0][0]
            if snake(search) in self.tools
            else value_of(owner),
        )

    def target(self, noun, role):
        text = self.tools.get(snake(f"list {plural(noun)} by {role}")) or next(
            tool
            for name, tool in self.tools.items()
            if re.match(
                rf"(count|browse|get_(sum|mean))_{snake(noun)[:-2]}.*_by_{snake(role)}", name
            )
        )
        owner = re.search(rf" the {WORDS} with this", text["description"])
        return owner and owner[1]

    def members(self, phrase):
        nouns, by, key = self.group(phrase)
        rows = self.rows(f"list {nouns} by {by}", key) if self.slip != "preview" else None
        if rows is None:
            rows = self.rows(f"get {by} {nouns}", key)
            self.slips("preview", len(rows) == 5)
        return singular(nouns), rows

    def search(self, tool, name):
        """The whole name, and then each of its words."""
        for text in (name, *sorted(re.findall(r"[A-Za-z]+", name), key=len, reverse=True)):
            if found := [row for row in self.rows(tool, text) if plain(row[1]) == plain(name)]:
                return found
        raise AssertionError(f"{name} is not found")

    def row(self, phrase):
        """Its noun, key and name."""
        if m := re.fullmatch(rf"the {WORDS} with (?:id|code) (\S+)", phrase):
            return m[1], value_of(m[2]), None
        if m := re.fullmatch(rf"the (\w+) {WORDS} among (.*)", phrase):
            noun, rows = self.members(m[3])
            label = f"number of {m[2]}" if m[1] in ("most", "fewest") else m[2]
            if snake(f"count {m[2]} by {noun}") in self.tools:
                values = [self.count(m[2], noun, key) for key, _ in rows]
            else:
                values = [self.fact(noun, *row, label) for row in rows]
            return noun, *rows[values.index((min if m[1] in LEAST else max)(values))]
        fact = rf'{OF} (?:the|an?) {WORDS} (in )?(".*"|\d+)'
        pattern = rf'the ((?:(?! the | including )[a-z ])+)( including)? "([^"]*)" {fact}'
        if m := re.fullmatch(pattern, phrase):
            rows = self.rows(f"search {plural(m[1])}", m[3])
            rows = [row for row in rows if m[2] or plain(row[1]) == plain(m[3])]
            if self.slips("first", len(rows) > 1):
                return m[1], *rows[0]
            owners, listing = f"search {plural(m[4])}", f"list {plural(m[1])} by {m[4]}"
            if self.slip == "lists" and {snake(owners), snake(listing)} <= self.tools.keys():
                found = self.search(owners, m[6][1:-1])
                [row] = [r for key, _ in found for r in self.rows(listing, key) if r in rows]
                return m[1], *row
            facts = [str(self.fact(m[1], *row, m[4]))[: 4 if m[5] else None] for row in rows]
            [row] = [row for row, fact in zip(rows, facts, strict=True) if fact == m[6].strip('"')]
            return m[1], *row
        if m := re.fullmatch(rf'the {WORDS} "([^"]*)"', phrase):
            if snake(f"search {plural(m[1])}") not in self.tools:
                return m[1], m[2], m[2]
            if snake(f"find {m[1]}") in self.tools:
                key, name = self.call(f"find {m[1]}", m[2]).values()
                if name:
                    return m[1], key, name
            [row] = self.search(f"search {plural(m[1])}", m[2])
            return m[1], *row
        if m := re.fullmatch(rf'the {WORDS} whose {WORDS} is "([^"]*)"', phrase):
            found = self.passages(f"{m[1]} with the {m[2]} {m[3]}")
            text = next(text for title, text in found if title == f"{m[2]}: {m[3]}")
            title = text.removeprefix(f"{m[3]} is the {m[2]} of ")[:-1]
            name, key = re.fullmatch(rf"(.*) \({m[1]}(?: \w+ (.*))?\)", title).groups()
            return (
                m[1],
                int(key)
                if key and re.fullmatch(r"[1-9]\d*", key) and self.takes_numbers(m[1])
                else key or name,
                name,
            )
        role, rest = re.fullmatch(rf"the {WORDS} of (the .*)", phrase).groups()
        noun, key, _ = self.row(rest)
        for step, target in self.path(noun, role):
            _, *found = self.call(f"get {noun} {step}", key).values()
            noun, key, name = target, found[0], found[-1]
        return noun, key, name

    def takes_numbers(self, noun):
        tools = (
            t
            for t in self.tools.values()
            if re.search(f"(one {noun},|the {noun} with this)", t["description"])
        )
        return next(iter(next(tools)["parameters"]["properties"].values()))["type"] == "integer"

    def path(self, noun, role):
        pattern = rf"Get the [a-z ]+? of the {WORDS} of one {WORDS},.*?\.(?:.* one of the (.*)\.)?"
        links = [m for t in self.tools.values() if (m := re.fullmatch(pattern, t["description"]))]
        paths = [[(None, noun)]]
        for path in paths:
            if path[-1][0] == role:
                return path[1:]
            paths += (
                [*path, (m[1], singular(m[3] or m[1]))]
                for m in links
                if m[2] == path[-1][1] and len(path) < 4
            )
        raise AssertionError(f"no way from {noun} to {role}")
