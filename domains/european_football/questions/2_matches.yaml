# Capability 2: one REST tool and one task for each question about matches.

- question: What is the id of the match that AC Milan played at home to Inter Milan in 2022/2023?
  sql: SELECT match_id FROM matches WHERE home_team = 'AC Milan' AND away_team = 'Inter Milan' AND
    season = '2022/2023'
  capabilities: [2]
  tool:
    name: get_match_id
    description: The id of the match between a home team and an away team in a season (sample
      results).

- question: Which teams played in match 1500?
  sql: SELECT home_team, away_team FROM matches WHERE match_id = 1500
  capabilities: [2]
  tool:
    name: get_match_teams
    description: The home team and the away team of a match (sample results).

- question: Who was the home team in match 1207?
  sql: SELECT home_team FROM matches WHERE match_id = 1207
  capabilities: [2]
  tool:
    name: get_match_home_team
    description: The home team of a match (sample results).

- question: Who was the away team in match 2020?
  sql: SELECT away_team FROM matches WHERE match_id = 2020
  capabilities: [2]
  tool:
    name: get_match_away_team
    description: The away team of a match (sample results).

- question: How many goals did the home team score in match 1333?
  sql: SELECT home_goals FROM matches WHERE match_id = 1333
  capabilities: [2]
  tool:
    name: get_match_home_goals
    description: How many goals the home team scored in a match (sample results).

- question: How many goals did the away team score in match 1777?
  sql: SELECT away_goals FROM matches WHERE match_id = 1777
  capabilities: [2]
  tool:
    name: get_match_away_goals
    description: How many goals the away team scored in a match (sample results).

- question: On what date was match 1640 played?
  sql: SELECT match_date FROM matches WHERE match_id = 1640
  capabilities: [2]
  tool:
    name: get_match_date
    description: The date of a match (sample results).

- question: What was the attendance at match 1111?
  sql: SELECT attendance FROM matches WHERE match_id = 1111
  capabilities: [2]
  tool:
    name: get_match_attendance
    description: How many spectators were at a match (sample figure).

- question: In which season was match 1900 played?
  sql: SELECT season FROM matches WHERE match_id = 1900
  capabilities: [2]
  tool:
    name: get_match_season
    description: The season of a match (sample results).

- question: On what date did Everton FC host Liverpool FC in the 2023/2024 sample season?
  sql: SELECT match_date FROM matches WHERE home_team = 'Everton FC' AND away_team = 'Liverpool FC'
    AND season = '2023/2024'
  capabilities: [2]
  tool:
    name: get_fixture_date
    description: The date on which a home team met an away team in a season (sample results).

- question: What was the attendance when Dundee FC visited Dundee United in the 2021/2022 sample
    season?
  sql: SELECT attendance FROM matches WHERE home_team = 'Dundee United' AND away_team = 'Dundee FC'
    AND season = '2021/2022'
  capabilities: [2]
  tool:
    name: get_fixture_attendance
    description: The attendance when a home team met an away team in a season (sample figure).

- question: How many goals were scored in all when Ajax hosted Feyenoord in the 2022/2023 sample
    season?
  sql: SELECT home_goals + away_goals FROM matches WHERE home_team = 'Ajax' AND away_team =
    'Feyenoord' AND season = '2022/2023'
  capabilities: [2]
  tool:
    name: get_fixture_total_goals
    description: The goals of both sides together when a home team met an away team in a season
      (sample results).

- question: How many goals did Real Madrid score at home in the 2022/2023 sample season?
  sql: SELECT SUM(home_goals) FROM matches WHERE home_team = 'Real Madrid' AND season = '2022/2023'
  capabilities: [2]
  tool:
    name: get_team_home_goals
    description: How many goals a team scored in its home matches of a season (sample results).

- question: How many goals did Bayer Leverkusen score away from home in the 2023/2024 sample season?
  sql: SELECT SUM(away_goals) FROM matches WHERE away_team = 'Bayer Leverkusen' AND season =
    '2023/2024'
  capabilities: [2]
  tool:
    name: get_team_away_goals
    description: How many goals a team scored in its away matches of a season (sample results).

- question: How many goals did RC Lens concede at home in the 2021/2022 sample season?
  sql: SELECT SUM(away_goals) AS goals_conceded FROM matches WHERE home_team = 'RC Lens' AND season
    = '2021/2022'
  capabilities: [2]
  tool:
    name: get_team_home_goals_conceded
    description: How many goals a team conceded in its home matches of a season (sample results).

- question: How many goals did SS Lazio concede away from home in the 2022/2023 sample season?
  sql: SELECT SUM(home_goals) AS goals_conceded FROM matches WHERE away_team = 'SS Lazio' AND season
    = '2022/2023'
  capabilities: [2]
  tool:
    name: get_team_away_goals_conceded
    description: How many goals a team conceded in its away matches of a season (sample results).

- question: How many home matches did Paris Saint-Germain win in the 2023/2024 sample season?
  sql: SELECT COUNT(*) FROM matches WHERE home_team = 'Paris Saint-Germain' AND season = '2023/2024'
    AND home_goals > away_goals
  capabilities: [2]
  tool:
    name: count_team_home_wins
    description: How many home matches a team won in a season (sample results).

- question: How many away matches did Tottenham Hotspur win in the 2021/2022 sample season?
  sql: SELECT COUNT(*) FROM matches WHERE away_team = 'Tottenham Hotspur' AND season = '2021/2022'
    AND away_goals > home_goals
  capabilities: [2]
  tool:
    name: count_team_away_wins
    description: How many away matches a team won in a season (sample results).

- question: Which visitors did PSV Eindhoven beat at home in the 2022/2023 sample season?
  sql: SELECT away_team FROM matches WHERE home_team = 'PSV Eindhoven' AND season = '2022/2023' AND
    home_goals > away_goals
  capabilities: [2]
  tool:
    name: get_teams_beaten_at_home
    description: The visitors that a team beat at its own ground in a season (sample results).

- question: Who were the visitors in the first home match of Athletic Club in the 2021/2022 sample
    season?
  sql: SELECT away_team FROM matches WHERE home_team = 'Athletic Club' AND season = '2021/2022'
    ORDER BY match_date LIMIT 1
  capabilities: [2]
  tool:
    name: get_first_home_opponent
    description: The visitors in a team's first home match of a season (sample results).

- question: Who were the visitors in the last home match of Hibernian FC in the 2023/2024 sample
    season?
  sql: SELECT away_team FROM matches WHERE home_team = 'Hibernian FC' AND season = '2023/2024' ORDER
    BY match_date DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_last_home_opponent
    description: The visitors in a team's last home match of a season (sample results).

- question: What was the average home attendance of Newcastle United in the 2022/2023 sample season?
  sql: SELECT AVG(attendance) FROM matches WHERE home_team = 'Newcastle United' AND season =
    '2022/2023'
  capabilities: [2]
  tool:
    name: get_team_average_attendance
    description: The mean attendance at a team's home matches of a season (sample figures).

- question: What was the highest home attendance of Eintracht Frankfurt in the 2021/2022 sample
    season?
  sql: SELECT MAX(attendance) FROM matches WHERE home_team = 'Eintracht Frankfurt' AND season =
    '2021/2022'
  capabilities: [2]
  tool:
    name: get_team_highest_attendance
    description: The highest attendance at a team's home matches of a season (sample figures).

- question: What was the lowest home attendance of CD Nacional in the 2023/2024 sample season?
  sql: SELECT MIN(attendance) FROM matches WHERE home_team = 'CD Nacional' AND season = '2023/2024'
  capabilities: [2]
  tool:
    name: get_team_lowest_attendance
    description: The lowest attendance at a team's home matches of a season (sample figures).

- question: What was the combined attendance at the home matches of FC Twente in the 2021/2022
    sample season?
  sql: SELECT SUM(attendance) FROM matches WHERE home_team = 'FC Twente' AND season = '2021/2022'
  capabilities: [2]
  tool:
    name: get_team_total_attendance
    description: The combined attendance at a team's home matches of a season (sample figures).

- question: What is the id of the best-attended Serie A match of the 2023/2024 sample season?
  sql: SELECT match_id FROM matches WHERE league_name = 'Serie A' AND season = '2023/2024' ORDER BY
    attendance DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_best_attended_match_id
    description: The id of a league's match with the highest attendance in a season (sample
      figures).

- question: What is the id of the worst-attended Eredivisie match of the 2022/2023 sample season?
  sql: SELECT match_id FROM matches WHERE league_name = 'Eredivisie' AND season = '2022/2023' ORDER
    BY attendance LIMIT 1
  capabilities: [2]
  tool:
    name: get_worst_attended_match_id
    description: The id of a league's match with the lowest attendance in a season (sample figures).

- question: How many La Liga matches ended in a home win in the 2021/2022 sample season?
  sql: SELECT COUNT(*) FROM matches WHERE league_name = 'La Liga' AND season = '2021/2022' AND
    home_goals > away_goals
  capabilities: [2]
  tool:
    name: count_league_home_wins
    description: How many of a league's matches in a season the home team won (sample results).

- question: How many Ligue 1 matches ended in an away win in the 2022/2023 sample season?
  sql: SELECT COUNT(*) FROM matches WHERE league_name = 'Ligue 1' AND season = '2022/2023' AND
    away_goals > home_goals
  capabilities: [2]
  tool:
    name: count_league_away_wins
    description: How many of a league's matches in a season the away team won (sample results).

- question: How many Bundesliga matches were drawn in the 2023/2024 sample season?
  sql: SELECT COUNT(*) FROM matches WHERE league_name = 'Bundesliga' AND season = '2023/2024' AND
    home_goals = away_goals
  capabilities: [2]
  tool:
    name: count_league_draws
    description: How many of a league's matches in a season were drawn (sample results).

- question: In how many sample matches did the home team score 1 and the away team 3?
  sql: SELECT COUNT(*) FROM matches WHERE home_goals = 1 AND away_goals = 3
  capabilities: [2]
  tool:
    name: count_matches_with_score
    description: How many matches, over all leagues and seasons, ended with these home goals and
      away goals (sample results).

- question: How many matches of the 2022/2023 sample season had more than 65,000 spectators?
  sql: SELECT COUNT(*) FROM matches WHERE season = '2022/2023' AND attendance > 65000
  capabilities: [2]
  tool:
    name: count_matches_with_attendance_over
    description: How many matches of a season, over all leagues, had more than a number of
      spectators (sample figures).

- question: Which Premier League teams played at home on 13 August 2022?
  sql: SELECT home_team FROM matches WHERE league_name = 'Premier League' AND match_date =
    '2022-08-13'
  capabilities: [2]
  tool:
    name: get_home_teams_on_date
    description: The teams of a league that played at home on a date, written as YYYY-MM-DD (sample
      results).

- question: On what date was matchday 5 of the Primeira Liga played in the 2023/2024 sample season?
  sql: SELECT DISTINCT match_date FROM matches WHERE league_name = 'Primeira Liga' AND season =
    '2023/2024' AND matchday = 5
  capabilities: [2]
  tool:
    name: get_matchday_date
    description: The date of a league's numbered round of matches in a season (sample results).
