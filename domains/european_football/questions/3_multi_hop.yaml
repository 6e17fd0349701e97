# Capability 3. A step shares the tool of the capability 2 question that has the same query.
# Its literals are the gold arguments, so each must come from the question or an earlier step.

- question: What is the home ground of Borussia Mönchengladbach?
  steps:
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Borussia Mönchengladbach'

- question: How many points did Real Sociedad win in the 2021/2022 sample season?
  steps:
    - sql: SELECT points FROM standings WHERE team_name = 'Real Sociedad' AND season = '2021/2022'

- question: What is the home ground of the team that won Serie A in the 2022/2023 sample season?
  steps:
    - sql: SELECT team_name FROM standings WHERE league_name = 'Serie A' AND season = '2022/2023'
        ORDER BY position LIMIT 1
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'AC Milan'

- question: In which year was the team with the code FCP founded?
  steps:
    - sql: SELECT team_name FROM teams WHERE team_code = 'FCP'
    - sql: SELECT founded_year FROM teams WHERE team_name = 'FC Porto'

- question: Who won the top league of Scotland in the 2023/2024 sample season?
  steps:
    - sql: SELECT league_name FROM leagues WHERE country = 'Scotland'
    - sql: SELECT team_name FROM standings WHERE league_name = 'Scottish Premiership' AND season =
        '2023/2024' ORDER BY position LIMIT 1

- question: How many euros does a tour of the home ground of Sevilla FC cost?
  steps:
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Sevilla FC'
    - sql: SELECT tour_price FROM stadiums WHERE stadium_name = 'Ramón Sánchez-Pizjuán'

- question: How many goals did the oldest team in Ligue 1 concede in the 2021/2022 sample season?
  steps:
    - sql: SELECT team_name FROM teams WHERE league_name = 'Ligue 1' ORDER BY founded_year LIMIT 1
    - sql: SELECT goals_against FROM standings WHERE team_name = 'Olympique de Marseille' AND season
        = '2021/2022'

- question: What is the chance creation passing of the team that plays at the Allianz Riviera?
  steps:
    - sql: SELECT team_name FROM teams WHERE stadium_name = 'Allianz Riviera'
    - sql: SELECT chance_passing FROM teams WHERE team_name = 'OGC Nice'

- question: What was the attendance at the worst-attended Bundesliga match of the 2022/2023 sample
    season?
  steps:
    - sql: SELECT match_id FROM matches WHERE league_name = 'Bundesliga' AND season = '2022/2023'
        ORDER BY attendance LIMIT 1
    - sql: SELECT attendance FROM matches WHERE match_id = 1653

- question: Which stadiums are in the same city as Het Kasteel, including itself?
  steps:
    - sql: SELECT city FROM stadiums WHERE stadium_name = 'Het Kasteel'
    - sql: SELECT stadium_name FROM stadiums WHERE city = 'Rotterdam'

- question: What is the prize fund, in millions of euros, of the league that Vitória SC plays in?
  steps:
    - sql: SELECT league_name FROM teams WHERE team_name = 'Vitória SC'
    - sql: SELECT prize_fund FROM leagues WHERE league_name = 'Primeira Liga'

- question: How many season ticket holders did Liverpool FC have in the sample season in which it
    won the most points?
  steps:
    - sql: SELECT season FROM standings WHERE team_name = 'Liverpool FC' ORDER BY points DESC LIMIT
        1
    - sql: SELECT season_ticket_holders FROM tickets WHERE team_name = 'Liverpool FC' AND season =
        '2022/2023'

- question: What is the defence width of the team that finished last in the top league of Spain in
    the 2021/2022 sample season?
  steps:
    - sql: SELECT league_name FROM leagues WHERE country = 'Spain'
    - sql: SELECT team_name FROM standings WHERE league_name = 'La Liga' AND season = '2021/2022'
        ORDER BY position DESC LIMIT 1
    - sql: SELECT defence_width FROM teams WHERE team_name = 'Sevilla FC'

- question: What is the home ground of the visitors at the best-attended Premier League match of the
    2023/2024 sample season?
  steps:
    - sql: SELECT match_id FROM matches WHERE league_name = 'Premier League' AND season =
        '2023/2024' ORDER BY attendance DESC LIMIT 1
    - sql: SELECT away_team FROM matches WHERE match_id = 1908
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Liverpool FC'

- question: How many points did the team that plays at the smallest stadium in Lisbon win in the
    2022/2023 sample season?
  steps:
    - sql: SELECT stadium_name FROM stadiums WHERE city = 'Lisbon' ORDER BY capacity LIMIT 1
    - sql: SELECT team_name FROM teams WHERE stadium_name = 'Estádio José Alvalade'
    - sql: SELECT points FROM standings WHERE team_name = 'Sporting CP' AND season = '2022/2023'

- question: Which team has the lowest build-up play speed in the league of the team with the code
    TWE?
  steps:
    - sql: SELECT team_name FROM teams WHERE team_code = 'TWE'
    - sql: SELECT league_name FROM teams WHERE team_name = 'FC Twente'
    - sql: SELECT team_name FROM teams WHERE league_name = 'Eredivisie' ORDER BY play_speed LIMIT 1

- question: How many euros does a tour cost at the home ground of the home team in match 1850?
  steps:
    - sql: SELECT home_team FROM matches WHERE match_id = 1850
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Dundee FC'
    - sql: SELECT tour_price FROM stadiums WHERE stadium_name = 'Dens Park'

- question: In which year was the youngest team in the league of Heart of Midlothian founded?
  steps:
    - sql: SELECT league_name FROM teams WHERE team_name = 'Heart of Midlothian'
    - sql: SELECT team_name FROM teams WHERE league_name = 'Scottish Premiership' ORDER BY
        founded_year DESC LIMIT 1
    - sql: SELECT founded_year FROM teams WHERE team_name = 'Dundee United'

- question: How many euros does a tour cost at the home ground of the team that won the top league
    of France in the 2023/2024 sample season?
  steps:
    - sql: SELECT league_name FROM leagues WHERE country = 'France'
    - sql: SELECT team_name FROM standings WHERE league_name = 'Ligue 1' AND season = '2023/2024'
        ORDER BY position LIMIT 1
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Olympique Lyonnais'
    - sql: SELECT tour_price FROM stadiums WHERE stadium_name = 'Parc Olympique Lyonnais'

- question: Take the team that plays at Dens Park. What is the home ground of the team that won its
    league in the 2021/2022 sample season?
  steps:
    - sql: SELECT team_name FROM teams WHERE stadium_name = 'Dens Park'
    - sql: SELECT league_name FROM teams WHERE team_name = 'Dundee FC'
    - sql: SELECT team_name FROM standings WHERE league_name = 'Scottish Premiership' AND season =
        '2021/2022' ORDER BY position LIMIT 1
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Celtic FC'

- question: How many goals did the visitors at the best-attended match in the top league of Italy in
    the 2021/2022 sample season score over all the sample seasons?
  steps:
    - sql: SELECT league_name FROM leagues WHERE country = 'Italy'
    - sql: SELECT match_id FROM matches WHERE league_name = 'Serie A' AND season = '2021/2022' ORDER
        BY attendance DESC LIMIT 1
    - sql: SELECT away_team FROM matches WHERE match_id = 1118
    - sql: SELECT SUM(goals_for) FROM standings WHERE team_name = 'Genoa CFC'

- question: Take the team with the code BVB. How many euros does a tour cost at the home ground of
    the youngest team in its league?
  steps:
    - sql: SELECT team_name FROM teams WHERE team_code = 'BVB'
    - sql: SELECT league_name FROM teams WHERE team_name = 'Borussia Dortmund'
    - sql: SELECT team_name FROM teams WHERE league_name = 'Bundesliga' ORDER BY founded_year DESC
        LIMIT 1
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Union Berlin'
    - sql: SELECT tour_price FROM stadiums WHERE stadium_name = 'Stadion An der Alten Försterei'

- question: Take the team that plays at the largest stadium in Porto. In which year was the team
    founded that finished last in its league in the 2022/2023 sample season?
  steps:
    - sql: SELECT stadium_name FROM stadiums WHERE city = 'Porto' ORDER BY capacity DESC LIMIT 1
    - sql: SELECT team_name FROM teams WHERE stadium_name = 'Estádio do Dragão'
    - sql: SELECT league_name FROM teams WHERE team_name = 'FC Porto'
    - sql: SELECT team_name FROM standings WHERE league_name = 'Primeira Liga' AND season =
        '2022/2023' ORDER BY position DESC LIMIT 1
    - sql: SELECT founded_year FROM teams WHERE team_name = 'CD Nacional'

- question: Take the best-attended match in the top league of England in the 2022/2023 sample
    season. How many euros does a tour of the visitors' home ground cost?
  steps:
    - sql: SELECT league_name FROM leagues WHERE country = 'England'
    - sql: SELECT match_id FROM matches WHERE league_name = 'Premier League' AND season =
        '2022/2023' ORDER BY attendance DESC LIMIT 1
    - sql: SELECT away_team FROM matches WHERE match_id = 1459
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Liverpool FC'
    - sql: SELECT tour_price FROM stadiums WHERE stadium_name = 'Anfield'
