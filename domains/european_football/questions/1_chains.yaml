# Capability 1: each query becomes a SLOT chain and a SEL chain, unless it names one vocabulary.

- id: 486ea46224d1
  question: Which football team has a build-up play speed of 31, dribbling of 53, and passing of 32?
  sql: SELECT team_name FROM teams WHERE play_speed = 31 AND play_dribble = 53 AND play_passing = 32
    LIMIT 1
  capabilities: [1]
  vocabulary: sel

- question: How many matches are in the database?
  sql: SELECT COUNT(*) FROM matches
  capabilities: [1]

- question: What is the largest capacity of any stadium?
  sql: SELECT MAX(capacity) FROM stadiums
  capabilities: [1]

- question: Which leagues have a prize fund of under 100 million euros?
  sql: SELECT league_name FROM leagues WHERE prize_fund < 100
  capabilities: [1]

- question: In which year was Dundee United founded?
  sql: SELECT founded_year FROM teams WHERE team_name = 'Dundee United'
  capabilities: [1]

- question: Which teams have Borussia in their name?
  sql: SELECT team_name FROM teams WHERE team_name LIKE '%Borussia%'
  capabilities: [1]

- question: How many different cities have a stadium in the database?
  sql: SELECT COUNT(DISTINCT city) FROM stadiums
  capabilities: [1]

- question: Which team was founded first?
  sql: SELECT team_name FROM teams ORDER BY founded_year LIMIT 1
  capabilities: [1]

- question: List the three largest stadiums in descending order of capacity.
  sql: SELECT stadium_name FROM stadiums ORDER BY capacity DESC LIMIT 3
  capabilities: [1]

- question: What is the average chance creation passing of the Serie A teams?
  sql: SELECT AVG(chance_passing) FROM teams WHERE league_name = 'Serie A'
  capabilities: [1]

- question: What are the code and the founding year of Real Sociedad?
  sql: SELECT team_code, founded_year FROM teams WHERE team_name = 'Real Sociedad'
  capabilities: [1]

- question: Which leagues have a team founded before 1885?
  sql: SELECT DISTINCT league_name FROM teams WHERE founded_year < 1885
  capabilities: [1]

- question: In which city is the home ground of Sporting CP?
  sql: SELECT s.city FROM teams AS t JOIN stadiums AS s ON t.stadium_name = s.stadium_name WHERE
    t.team_name = 'Sporting CP'
  capabilities: [1]

- question: Which Eredivisie team has the largest home ground?
  sql: SELECT t.team_name FROM teams AS t JOIN stadiums AS s ON t.stadium_name = s.stadium_name
    WHERE t.league_name = 'Eredivisie' ORDER BY s.capacity DESC LIMIT 1
  capabilities: [1]

- question: How many goals did Manchester City score at home in the 2021/2022 sample season?
  sql: SELECT SUM(home_goals) FROM matches WHERE home_team = 'Manchester City' AND season =
    '2021/2022'
  capabilities: [1]

- question: How many Bundesliga matches of the 2022/2023 sample season had more than 50,000
    spectators?
  sql: SELECT COUNT(*) FROM matches WHERE league_name = 'Bundesliga' AND season = '2022/2023' AND
    attendance > 50000
  capabilities: [1]

- question: On what date did Real Madrid host Atlético Madrid in the 2023/2024 sample season?
  sql: SELECT match_date FROM matches WHERE home_team = 'Real Madrid' AND away_team = 'Atlético
    Madrid' AND season = '2023/2024'
  capabilities: [1]

- question: Who were the visitors at the best-attended home match of Celtic FC in the 2022/2023
    sample season?
  sql: SELECT away_team FROM matches WHERE home_team = 'Celtic FC' AND season = '2022/2023' ORDER BY
    attendance DESC LIMIT 1
  capabilities: [1]

- question: What is the lowest defence width among the Ligue 1 teams?
  sql: SELECT MIN(defence_width) FROM teams WHERE league_name = 'Ligue 1'
  capabilities: [1]

- question: What was the highest attendance at a goalless Serie A match of the 2022/2023 sample
    season?
  sql: SELECT MAX(attendance) FROM matches WHERE league_name = 'Serie A' AND season = '2022/2023'
    AND home_goals = 0 AND away_goals = 0
  capabilities: [1]

- question: Which teams won at least 8 matches, lost at most 3, scored more than 24 goals and
    conceded fewer than 20 in the 2022/2023 sample season?
  sql: SELECT team_name FROM standings WHERE wins >= 8 AND losses <= 3 AND goals_for > 24 AND
    goals_against < 20 AND season = '2022/2023'
  capabilities: [1]

- question: Of the teams outside La Liga that were founded after 1890, with a build-up play speed
    over 40, dribbling over 40 and passing under 70, which has the highest defence pressure?
  sql: SELECT team_name FROM teams WHERE league_name <> 'La Liga' AND founded_year > 1890 AND
    play_speed > 40 AND play_dribble > 40 AND play_passing < 70 ORDER BY defence_pressure DESC LIMIT
    1
  capabilities: [1]

- question: In the 2021/2022 sample season, what was the combined attendance at Premier League
    matches from matchday 3 to matchday 12 inclusive in which the home team scored at least 2 and
    the away team at most 1, counting only crowds of over 40,000?
  sql: SELECT SUM(attendance) FROM matches WHERE season = '2021/2022' AND league_name = 'Premier
    League' AND matchday >= 3 AND matchday <= 12 AND home_goals >= 2 AND away_goals <= 1 AND
    attendance > 40000
  capabilities: [1]

- question: Which teams have a build-up play speed over 30, dribbling over 35 and passing over 40,
    chance creation passing over 30, crossing over 35 and shooting over 40, a defence pressure over
    45 and a defence width under 60?
  sql: SELECT team_name FROM teams WHERE play_speed > 30 AND play_dribble > 35 AND play_passing > 40
    AND chance_passing > 30 AND chance_crossing > 35 AND chance_shooting > 40 AND defence_pressure >
    45 AND defence_width < 60
  capabilities: [1]

- question: Which is the oldest team with a build-up play speed over 32, dribbling under 80 and
    passing over 30, chance creation passing over 28, crossing under 82 and shooting over 30, a
    defence pressure over 35 and a defence aggression under 75?
  sql: SELECT team_name FROM teams WHERE play_speed > 32 AND play_dribble < 80 AND play_passing > 30
    AND chance_passing > 28 AND chance_crossing < 82 AND chance_shooting > 30 AND defence_pressure >
    35 AND defence_aggression < 75 ORDER BY founded_year LIMIT 1
  capabilities: [1]

- question: Which is the youngest team with a build-up play speed under 80, dribbling over 30 and
    passing under 85, chance creation passing under 84, crossing over 27 and shooting under 86, and
    a defence pressure over 29, aggression over 33 and width under 78?
  sql: SELECT team_name FROM teams WHERE play_speed < 80 AND play_dribble > 30 AND play_passing < 85
    AND chance_passing < 84 AND chance_crossing > 27 AND chance_shooting < 86 AND defence_pressure >
    29 AND defence_aggression > 33 AND defence_width < 78 ORDER BY founded_year DESC LIMIT 1
  capabilities: [1]

- question: How many teams have a build-up play speed under 82, dribbling over 26 and passing under
    87, chance creation passing under 85, crossing over 24 and shooting under 88, and a defence
    pressure over 25, aggression over 28 and width under 83, and were founded after 1880, outside
    the Eredivisie?
  sql: SELECT COUNT(*) FROM teams WHERE play_speed < 82 AND play_dribble > 26 AND play_passing < 87
    AND chance_passing < 85 AND chance_crossing > 24 AND chance_shooting < 88 AND defence_pressure >
    25 AND defence_aggression > 28 AND defence_width < 83 AND founded_year > 1880 AND league_name <>
    'Eredivisie'
  capabilities: [1]
