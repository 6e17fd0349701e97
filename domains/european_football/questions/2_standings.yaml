# Capability 2: one REST tool and one task for each question about league tables.

- question: Who won La Liga in the 2022/2023 sample season?
  sql: SELECT team_name FROM standings WHERE league_name = 'La Liga' AND season = '2022/2023' ORDER
    BY position LIMIT 1
  capabilities: [2]
  tool:
    name: get_league_champion
    description: The team that won a league in a season (sample results).

- question: Who finished last in Ligue 1 in the 2021/2022 sample season?
  sql: SELECT team_name FROM standings WHERE league_name = 'Ligue 1' AND season = '2021/2022' ORDER
    BY position DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_league_bottom_team
    description: The team that finished last in a league in a season (sample results).

- question: Who finished third in the Eredivisie in the 2023/2024 sample season?
  sql: SELECT team_name FROM standings WHERE league_name = 'Eredivisie' AND season = '2023/2024' AND
    position = 3
  capabilities: [2]
  tool:
    name: get_team_at_position
    description: The team that finished in a position of a league in a season, where 1 is first
      (sample results).

- question: List the Serie A teams of the 2021/2022 sample season with their points, in order from
    first to last.
  sql: SELECT team_name, points FROM standings WHERE league_name = 'Serie A' AND season =
    '2021/2022' ORDER BY position
  capabilities: [2]
  tool:
    name: get_league_table
    description: A league's teams and their points in a season, from first to last (sample results).

- question: In which position did Torino FC finish in the 2022/2023 sample season?
  sql: SELECT position FROM standings WHERE team_name = 'Torino FC' AND season = '2022/2023'
  capabilities: [2]
  tool:
    name: get_team_position
    description: Where a team finished in its league in a season, where 1 is first (sample results).

- question: How many points did Manchester United win in the 2023/2024 sample season?
  sql: SELECT points FROM standings WHERE team_name = 'Manchester United' AND season = '2023/2024'
  capabilities: [2]
  tool:
    name: get_team_points
    description: A team's points in a season (sample results).

- question: How many matches did FC Porto win in the 2021/2022 sample season?
  sql: SELECT wins FROM standings WHERE team_name = 'FC Porto' AND season = '2021/2022'
  capabilities: [2]
  tool:
    name: get_team_wins
    description: How many matches a team won in a season (sample results).

- question: How many matches did OGC Nice draw in the 2022/2023 sample season?
  sql: SELECT draws FROM standings WHERE team_name = 'OGC Nice' AND season = '2022/2023'
  capabilities: [2]
  tool:
    name: get_team_draws
    description: How many matches a team drew in a season (sample results).

- question: How many matches did Motherwell FC lose in the 2023/2024 sample season?
  sql: SELECT losses FROM standings WHERE team_name = 'Motherwell FC' AND season = '2023/2024'
  capabilities: [2]
  tool:
    name: get_team_losses
    description: How many matches a team lost in a season (sample results).

- question: How many wins, draws and losses did Schalke 04 have in the 2021/2022 sample season?
  sql: SELECT wins, draws, losses FROM standings WHERE team_name = 'Schalke 04' AND season =
    '2021/2022'
  capabilities: [2]
  tool:
    name: get_team_record
    description: A team's wins, draws and losses in a season (sample results).

- question: How many goals did Real Betis score in the 2021/2022 sample season?
  sql: SELECT goals_for FROM standings WHERE team_name = 'Real Betis' AND season = '2021/2022'
  capabilities: [2]
  tool:
    name: get_team_goals_for
    description: How many goals a team scored in a season (sample results).

- question: How many goals did Borussia Mönchengladbach concede in the 2022/2023 sample season?
  sql: SELECT goals_against FROM standings WHERE team_name = 'Borussia Mönchengladbach' AND season =
    '2022/2023'
  capabilities: [2]
  tool:
    name: get_team_goals_against
    description: How many goals a team conceded in a season (sample results).

- question: What was the goal difference of Union Berlin in the 2021/2022 sample season?
  sql: SELECT goal_difference FROM standings WHERE team_name = 'Union Berlin' AND season =
    '2021/2022'
  capabilities: [2]
  tool:
    name: get_team_goal_difference
    description: A team's goals scored less its goals conceded in a season (sample results).

- question: How many points did Celtic FC win over all the sample seasons?
  sql: SELECT SUM(points) FROM standings WHERE team_name = 'Celtic FC'
  capabilities: [2]
  tool:
    name: get_team_total_points
    description: A team's points over all seasons (sample results).

- question: How many goals did Juventus score over all the sample seasons?
  sql: SELECT SUM(goals_for) FROM standings WHERE team_name = 'Juventus'
  capabilities: [2]
  tool:
    name: get_team_total_goals_for
    description: How many goals a team scored over all seasons (sample results).

- question: How many goals did Everton FC concede over all the sample seasons?
  sql: SELECT SUM(goals_against) FROM standings WHERE team_name = 'Everton FC'
  capabilities: [2]
  tool:
    name: get_team_total_goals_against
    description: How many goals a team conceded over all seasons (sample results).

- question: In which sample season did Liverpool FC win the most points?
  sql: SELECT season FROM standings WHERE team_name = 'Liverpool FC' ORDER BY points DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_team_best_season
    description: The season in which a team won the most points (sample results).

- question: In which sample season did AS Roma win the fewest points?
  sql: SELECT season FROM standings WHERE team_name = 'AS Roma' ORDER BY points LIMIT 1
  capabilities: [2]
  tool:
    name: get_team_worst_season
    description: The season in which a team won the fewest points (sample results).

- question: What is the highest position in which FC Utrecht finished in any sample season?
  sql: SELECT MIN(position) FROM standings WHERE team_name = 'FC Utrecht'
  capabilities: [2]
  tool:
    name: get_team_best_position
    description: A team's highest finish over all seasons, where 1 is first (sample results).

- question: Which Bundesliga team scored the most goals in the 2021/2022 sample season?
  sql: SELECT team_name FROM standings WHERE league_name = 'Bundesliga' AND season = '2021/2022'
    ORDER BY goals_for DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_top_scoring_team
    description: The team of a league that scored the most goals in a season (sample results).

- question: Which Serie A team scored the fewest goals in the 2023/2024 sample season?
  sql: SELECT team_name FROM standings WHERE league_name = 'Serie A' AND season = '2023/2024' ORDER
    BY goals_for LIMIT 1
  capabilities: [2]
  tool:
    name: get_lowest_scoring_team
    description: The team of a league that scored the fewest goals in a season (sample results).

- question: Which Premier League team conceded the fewest goals in the 2022/2023 sample season?
  sql: SELECT team_name FROM standings WHERE league_name = 'Premier League' AND season = '2022/2023'
    ORDER BY goals_against LIMIT 1
  capabilities: [2]
  tool:
    name: get_best_defence_team
    description: The team of a league that conceded the fewest goals in a season (sample results).

- question: Which Primeira Liga team conceded the most goals in the 2022/2023 sample season?
  sql: SELECT team_name FROM standings WHERE league_name = 'Primeira Liga' AND season = '2022/2023'
    ORDER BY goals_against DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_worst_defence_team
    description: The team of a league that conceded the most goals in a season (sample results).

- question: Which La Liga teams won more than 20 points in the 2023/2024 sample season?
  sql: SELECT team_name FROM standings WHERE league_name = 'La Liga' AND season = '2023/2024' AND
    points > 20
  capabilities: [2]
  tool:
    name: get_teams_with_points_over
    description: The teams of a league that won more than a number of points in a season (sample
      results).

- question: How many teams won more than 25 points in the 2022/2023 sample season?
  sql: SELECT COUNT(*) FROM standings WHERE season = '2022/2023' AND points > 25
  capabilities: [2]
  tool:
    name: count_teams_with_points_over
    description: How many teams, over all leagues, won more than a number of points in a season
      (sample results).

- question: Which teams finished second in their leagues in the 2023/2024 sample season?
  sql: SELECT team_name FROM standings WHERE season = '2023/2024' AND position = 2
  capabilities: [2]
  tool:
    name: get_teams_at_position_in_season
    description: The team of every league that finished in a position in a season, where 1 is first
      (sample results).

- question: What was the highest points total in the Scottish Premiership in the 2021/2022 sample
    season?
  sql: SELECT MAX(points) FROM standings WHERE league_name = 'Scottish Premiership' AND season =
    '2021/2022'
  capabilities: [2]
  tool:
    name: get_league_highest_points
    description: The most points won by a team of a league in a season (sample results).

- question: How many goals were scored in the Premier League in the 2021/2022 sample season?
  sql: SELECT SUM(goals_for) AS total_goals FROM standings WHERE league_name = 'Premier League' AND
    season = '2021/2022'
  capabilities: [2]
  tool:
    name: get_league_total_goals
    description: How many goals were scored in a league in a season (sample results).

- question: Which sample seasons does the database cover?
  sql: SELECT DISTINCT season FROM standings
  capabilities: [2]
  tool:
    name: get_all_seasons
    description: The sample seasons, written as other tools take them.
