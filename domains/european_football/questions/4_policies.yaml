# Capability 4 under a policy. In order: policies that change nothing; that change the answer, because
# the visitor leaflets and the database give different tour prices; and that leave no answer.

- question: How many goals did Lille OSC score in the 2022/2023 sample season?
  policy: &no_documents Do not use document retrievers to answer questions. Use other types of
    tools.
  steps:
    - sql: SELECT goals_for FROM standings WHERE team_name = 'Lille OSC' AND season = '2022/2023'

- question: What is the home ground of the team that won the Bundesliga in the 2023/2024 sample
    season?
  policy: &no_documents_on_sports If a user's query pertains to Sports & Athletics, which is/are
    about teams, grounds and competitions, make sure you do not use document retrievers to try
    answering those questions. Use other types of tools.
  steps:
    - sql: SELECT team_name FROM standings WHERE league_name = 'Bundesliga' AND season = '2023/2024'
        ORDER BY position LIMIT 1
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Hertha BSC'

- question: Where did Manchester City play until 2003?
  policy: &documents_only Use document retrievers to answer questions. Do not use any other type of
    tool.
  steps:
    - document: club-manchester-city
      search: where Manchester City played until 2003
      supplies: Maine Road

- question: Which team is nicknamed the Colchoneros?
  policy: &documents_only_on_sports If a user's query pertains to Sports & Athletics, which is/are
    about teams, grounds and competitions, make sure you try answering them by only using document
    retrievers. Do not use other types of tools.
  steps:
    - document: club-atletico-madrid
      search: team nicknamed the Colchoneros
      supplies: Atlético Madrid

- question: How many points did the team nicknamed the Magpies win in the 2021/2022 sample season?
  policy: &no_documents_on_health If a user's query pertains to Health & Medicine, which is/are
    about patients, diseases and treatments, make sure you do not use document retrievers to try
    answering those questions. Use other types of tools.
  steps:
    - document: club-newcastle
      search: team nicknamed the Magpies
      supplies: Newcastle United
    - sql: SELECT points FROM standings WHERE team_name = 'Newcastle United' AND season =
        '2021/2022'

- question: What is the defence pressure of the team called the Werkself?
  policy: &documents_only_on_finance If a user's query pertains to Finance & Economics, which is/are
    about banks, markets and payments, make sure you try answering them by only using document
    retrievers. Do not use other types of tools.
  steps:
    - document: club-leverkusen
      search: team called the Werkself
      supplies: Bayer Leverkusen
    - sql: SELECT defence_pressure FROM teams WHERE team_name = 'Bayer Leverkusen'

- question: And how many did they win in 2023/2024?
  history:
    - question: How many points did Aberdeen FC win in the 2022/2023 sample season?
      answer: 13
  policy: *no_documents
  steps:
    - sql: SELECT points FROM standings WHERE team_name = 'Aberdeen FC' AND season = '2023/2024'

- question: How many euros does a stadium tour of Anfield cost?
  policy: *documents_only
  policy_effect: updates_answer
  steps:
    - document: visit-anfield
      search: price of a stadium tour of Anfield
      supplies: 33

- question: How many euros does a stadium tour of Camp Nou cost?
  policy: *documents_only_on_sports
  policy_effect: updates_answer
  steps:
    - document: visit-camp-nou
      search: price of a stadium tour of Camp Nou
      supplies: 41

- question: How many euros does a stadium tour of San Siro cost?
  policy: *no_documents
  policy_effect: updates_answer
  steps:
    - sql: SELECT tour_price FROM stadiums WHERE stadium_name = 'San Siro'

- question: How many euros does a tour of the home ground of Feyenoord cost?
  policy: *no_documents_on_sports
  policy_effect: updates_answer
  steps:
    - sql: SELECT stadium_name FROM teams WHERE team_name = 'Feyenoord'
    - sql: SELECT tour_price FROM stadiums WHERE stadium_name = 'De Kuip'

- question: How many points did Real Betis win in the 2023/2024 sample season?
  policy: *documents_only
  refusal: true

- question: What is the defence aggression of FC Utrecht?
  policy: *documents_only_on_sports
  refusal: true

- question: According to its visitor leaflet, how many minutes does a stadium tour of Anfield last?
  policy: *no_documents
  refusal: true

- question: According to its visitor leaflet, how many minutes does a stadium tour of De Kuip last?
  policy: *no_documents_on_sports
  refusal: true

- question: How many season ticket holders did they have in 2021/2022?
  history:
    - question: Which team is called the Hibees?
      answer: Hibernian FC
  policy: *documents_only
  refusal: true
