-- No keys or indexes: the tables are small, and without them every SQLite scans in row order.
CREATE TABLE leagues (league_name TEXT, country TEXT, prize_fund INTEGER);

CREATE TABLE stadiums (stadium_name TEXT, city TEXT, capacity INTEGER, tour_price INTEGER);

CREATE TABLE teams (
    team_name TEXT, team_code TEXT, league_name TEXT, stadium_name TEXT, founded_year INTEGER,
    play_speed INTEGER, play_dribble INTEGER, play_passing INTEGER,
    chance_passing INTEGER, chance_crossing INTEGER, chance_shooting INTEGER,
    defence_pressure INTEGER, defence_aggression INTEGER, defence_width INTEGER
);

CREATE TABLE matches (
    match_id INTEGER, league_name TEXT, season TEXT, matchday INTEGER, match_date TEXT,
    home_team TEXT, away_team TEXT, home_goals INTEGER, away_goals INTEGER, attendance INTEGER
);

CREATE TABLE tickets (
    team_name TEXT, season TEXT,
    match_ticket_price INTEGER, season_ticket_price INTEGER, season_ticket_holders INTEGER
);
