"""A made-up record label, with namesakes, accents, units and two keys to one table."""

import sqlite3
from contextlib import closing
from itertools import product
from random import Random

SCHEMA = """
CREATE TABLE city (id INTEGER PRIMARY KEY, name TEXT, population INTEGER);
CREATE TABLE band (id INTEGER PRIMARY KEY, name TEXT, email TEXT, motto TEXT, founded_date TEXT,
    home_city_id INTEGER REFERENCES city, studio_city_id INTEGER REFERENCES city);
CREATE TABLE album (id INTEGER PRIMARY KEY, title TEXT, price REAL, xq_lvl INTEGER,
    band_id INTEGER REFERENCES band);
CREATE TABLE song (id INTEGER PRIMARY KEY, name TEXT, milliseconds INTEGER, bytes INTEGER,
    rating INTEGER, mood TEXT, album_id INTEGER REFERENCES album);
CREATE TABLE playlist (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE playlist_song (playlist_id REFERENCES playlist, song_id REFERENCES song);
"""
FIRST = ["Amber", "Bleak", "Café", "Dusty", "Early", "Faded", "Grand", "Hollow", "Ivory", "Jolly"]
FIRST += ["Keen", "Lucky", "Misty", "Naïve", "Olive", "Proud", "Quiet", "Rusty", "Salt &", "Tidy"]
SECOND = ["Anchor", "Bridge", "Candle", "Desert", "Engine", "Forest", "Garden", "Harbour"]
SECOND += ["Island", "Jungle", "Kettle", "Lantern", "Meadow", "Needle", "Orchard", "Piñata"]
MOODS = ["calm", "angry", "dreamy", "playful", "gloomy", "tender"]


def create(path):
    random = Random(1)
    names = [" ".join(pair) for pair in product(FIRST, SECOND)]
    random.shuffle(names)
    number = random.randint
    songs = names[90:300] + names[90:130]
    rows = {
        "city": [(f"{name}ton", number(60_000, 900_000)) for name in SECOND],
        "band": [
            (
                name,
                f"booking@{SECOND[n]}.example".lower(),
                names[300 + n].lower(),
                f"{number(1970, 2020)}-0{number(1, 9)}-1{number(0, 9)}",
                number(1, 16),
                number(1, 16),
            )
            for n, name in enumerate(names[:8])
        ],
        "album": [
            (name, number(500, 2500) / 100, number(1, 9), number(1, 8)) for name in names[20:56]
        ],
        "song": [
            (
                name,
                number(90_000, 480_000),
                number(10**6, 10**7),
                number(1, 10),
                random.choice(MOODS),
                number(1, 36),
            )
            for name in songs
        ],
        "playlist": [(name,) for name in names[60:72]],
    }
    pairs = [(p, song) for p in range(1, 13) for song in random.sample(range(1, 81), number(7, 25))]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(SCHEMA)
        for table, values in rows.items():
            connection.executemany(
                f"INSERT INTO {table} VALUES (NULL{', ?' * len(values[0])})", values
            )
        connection.executemany("INSERT INTO playlist_song VALUES (?, ?)", pairs)
    return path
