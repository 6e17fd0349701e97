# Capability 4: documents beside the REST tools, and earlier turns.

- question: Under what name did Arsenal FC begin?
  steps:
    - document: club-arsenal
      search: original name of Arsenal FC
      supplies: Dial Square

- question: Which ground is nicknamed Le Chaudron?
  steps:
    - document: ground-geoffroy-guichard
      search: ground nicknamed Le Chaudron
      supplies: Stade Geoffroy-Guichard

- question: How many points did the team nicknamed the Toffees win in the 2022/2023 sample season?
  steps:
    - document: club-everton
      search: team nicknamed the Toffees
      supplies: Everton FC
    - sql: SELECT points FROM standings WHERE team_name = 'Everton FC' AND season = '2022/2023'

- question: What is the home ground of the club that began as Dundee Hibernian?
  steps:
    - document: club-dundee-united
      search: club that began as Dundee Hibernian
      supplies: Dundee United
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Dundee United'

- question: What is the build-up play speed of the team nicknamed the Foals?
  steps:
    - document: club-gladbach
      search: team nicknamed the Foals
      supplies: Borussia Mönchengladbach
    - sql: SELECT play_speed FROM teams WHERE team_name = 'Borussia Mönchengladbach'

- question: What is the capacity of the ground that is nicknamed the Theatre of Dreams?
  steps:
    - document: ground-old-trafford
      search: ground nicknamed the Theatre of Dreams
      supplies: Old Trafford
    - sql: SELECT capacity FROM stadiums WHERE stadium_name = 'Old Trafford'

- question: What is the capacity of the ground that took the sponsor's name Signal Iduna Park?
  steps:
    - document: ground-westfalenstadion
      search: ground named Signal Iduna Park
      supplies: Westfalenstadion
    - sql: SELECT capacity FROM stadiums WHERE stadium_name = 'Westfalenstadion'

- question: Who won the league whose top scorer receives the Pichichi Trophy, in the 2023/2024
    sample season?
  steps:
    - document: league-la-liga
      search: league whose top scorer receives the Pichichi Trophy
      supplies: La Liga
    - sql: SELECT team_name FROM standings WHERE league_name = 'La Liga' AND season = '2023/2024'
        ORDER BY position LIMIT 1

- question: What was the attendance when Schalke 04 hosted its Revierderby rival in the 2021/2022
    sample season?
  steps:
    - document: derby-revierderby
      search: teams of the Revierderby
      supplies: Borussia Dortmund
    - sql: SELECT attendance FROM matches WHERE home_team = 'Schalke 04' AND away_team = 'Borussia
        Dortmund' AND season = '2021/2022'

- question: Where did the team with the code ATM play until 2017?
  steps:
    - sql: SELECT team_name FROM teams WHERE team_code = 'ATM'
    - document: club-atletico-madrid
      search: where Atlético Madrid played until 2017
      supplies: Vicente Calderón

- question: In which year did the home ground of Feyenoord open?
  steps:
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Feyenoord'
    - document: ground-de-kuip
      search: year De Kuip opened
      supplies: 1937

- question: What is the motto of the oldest team in Ligue 1?
  steps:
    - sql: SELECT team_name FROM teams WHERE league_name = 'Ligue 1' ORDER BY founded_year LIMIT 1
    - document: club-marseille
      search: motto of Olympique de Marseille
      supplies: Droit au but

- question: In which year did the home ground of the team nicknamed Les Aiglons open?
  steps:
    - document: club-nice
      search: team nicknamed Les Aiglons
      supplies: OGC Nice
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'OGC Nice'
    - document: ground-allianz-riviera
      search: year Allianz Riviera opened
      supplies: 2013

- question: How many goals did the team that plays at the ground carved out of a quarry score in the
    2023/2024 sample season?
  steps:
    - document: ground-braga
      search: ground carved out of a quarry
      supplies: Estádio Municipal de Braga
    - sql: SELECT team_name FROM teams WHERE stadium_name = 'Estádio Municipal de Braga'
    - sql: SELECT goals_for FROM standings WHERE team_name = 'Sporting Braga' AND season =
        '2023/2024'

- question: In which year was the club founded that beat the team with the code ASM in the 2004
    Champions League final?
  steps:
    - sql: SELECT team_name FROM teams WHERE team_code = 'ASM'
    - document: club-monaco
      search: AS Monaco 2004 Champions League final
      supplies: FC Porto
    - sql: SELECT founded_year FROM teams WHERE team_name = 'FC Porto'

- question: What is the home ground of the team that finished last, in the 2022/2023 sample season,
    in the league of the team nicknamed the Steelmen?
  steps:
    - document: club-motherwell
      search: team nicknamed the Steelmen
      supplies: Motherwell FC
    - sql: SELECT league_name FROM teams WHERE team_name = 'Motherwell FC'
    - sql: SELECT team_name FROM standings WHERE league_name = 'Scottish Premiership' AND season =
        '2022/2023' ORDER BY position DESC LIMIT 1
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Aberdeen FC'

- question: And how many goals did they concede that season?
  history:
    - question: Who won the Eredivisie in the 2021/2022 sample season?
      answer: Ajax
  steps:
    - sql: SELECT goals_against FROM standings WHERE team_name = 'Ajax' AND season = '2021/2022'

- question: What is its capacity?
  history:
    - question: What is the home ground of Juventus?
      answer: Allianz Stadium
  steps:
    - sql: SELECT capacity FROM stadiums WHERE stadium_name = 'Allianz Stadium'

- question: In which year did it open?
  history:
    - question: What is the home ground of Bayern Munich?
      answer: Allianz Arena
  steps:
    - document: ground-allianz-arena
      search: year Allianz Arena opened
      supplies: 2005

- question: And in 2023/2024?
  history:
    - question: Which team is called the Nerazzurri?
      answer: Inter Milan
    - question: How many euros did its season ticket cost in 2022/2023?
      answer: 328
  steps:
    - sql: SELECT season_ticket_price FROM tickets WHERE team_name = 'Inter Milan' AND season =
        '2023/2024'

- question: How many points did its Derby della Lanterna rival win in the 2021/2022 sample season?
  history:
    - question: Which is the oldest team in Serie A?
      answer: Genoa CFC
  steps:
    - document: derby-lanterna
      search: teams of the Derby della Lanterna
      supplies: UC Sampdoria
    - sql: SELECT points FROM standings WHERE team_name = 'UC Sampdoria' AND season = '2021/2022'

- question: Where did the team that plays there have its home until 2017?
  history:
    - question: In which city is Stamford Bridge?
      answer: London
    - question: Which is the largest stadium there?
      answer: Tottenham Hotspur Stadium
  steps:
    - sql: SELECT team_name FROM teams WHERE stadium_name = 'Tottenham Hotspur Stadium'
    - document: club-tottenham
      search: where Tottenham Hotspur played until 2017
      supplies: White Hart Lane
