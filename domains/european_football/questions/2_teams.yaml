# Capability 2: one REST tool and one task for each question about leagues and teams.

- question: Which country is the Eredivisie played in?
  sql: SELECT country FROM leagues WHERE league_name = 'Eredivisie'
  capabilities: [2]
  tool:
    name: get_league_country
    description: The country that a league is played in.

- question: What is the top league of Portugal called?
  sql: SELECT league_name FROM leagues WHERE country = 'Portugal'
  capabilities: [2]
  tool:
    name: get_league_by_country
    description: The top league of a country.

- question: What is the prize fund of Serie A, in millions of euros?
  sql: SELECT prize_fund FROM leagues WHERE league_name = 'Serie A'
  capabilities: [2]
  tool:
    name: get_league_prize_fund
    description: A league's prize fund, in millions of euros (sample figure).

- question: Which leagues have a prize fund of over 160 million euros?
  sql: SELECT league_name FROM leagues WHERE prize_fund > 160
  capabilities: [2]
  tool:
    name: get_leagues_with_prize_fund_over
    description: The leagues whose prize fund is over an amount, in millions of euros (sample
      figures).

- question: Which leagues does the database cover?
  sql: SELECT league_name FROM leagues
  capabilities: [2]
  tool:
    name: get_all_leagues
    description: The names of all the leagues.

- question: Which league does AS Monaco play in?
  sql: SELECT league_name FROM teams WHERE team_name = 'AS Monaco'
  capabilities: [2]
  tool:
    name: get_team_league
    description: The league that a team plays in.

- question: What is the home ground of Dundee United?
  sql: SELECT stadium_name FROM teams WHERE team_name = 'Dundee United'
  capabilities: [2]
  tool:
    name: get_team_stadium
    description: The name of a team's home ground.

- question: In which town is the home ground of RCD Espanyol?
  sql: SELECT s.city FROM teams AS t JOIN stadiums AS s ON t.stadium_name = s.stadium_name WHERE
    t.team_name = 'RCD Espanyol'
  capabilities: [2]
  tool:
    name: get_team_city
    description: The town or city where a team's home ground stands.

- question: In which country's league does Boavista FC play?
  sql: SELECT l.country FROM teams AS t JOIN leagues AS l ON t.league_name = l.league_name WHERE
    t.team_name = 'Boavista FC'
  capabilities: [2]
  tool:
    name: get_team_country
    description: The country of the league that a team plays in.

- question: In which year was Sparta Rotterdam founded?
  sql: SELECT founded_year FROM teams WHERE team_name = 'Sparta Rotterdam'
  capabilities: [2]
  tool:
    name: get_team_founded_year
    description: The year in which a team was founded.

- question: What is the three-character code of Heart of Midlothian?
  sql: SELECT team_code FROM teams WHERE team_name = 'Heart of Midlothian'
  capabilities: [2]
  tool:
    name: get_team_short_code
    description: The three-character code that this database gives a team.

- question: Which team has the code FCB?
  sql: SELECT team_name FROM teams WHERE team_code = 'FCB'
  capabilities: [2]
  tool:
    name: get_team_by_code
    description: The team that has a three-character code, written in capitals.

- question: Which teams have Real in their name?
  sql: SELECT team_name FROM teams WHERE team_name LIKE '%Real%'
  capabilities: [2]
  tool:
    name: search_teams_by_name
    description: The full names of the teams whose name contains a piece of text. Other tools need a
      team's full name.

- question: Which teams play in the Scottish Premiership?
  sql: SELECT team_name FROM teams WHERE league_name = 'Scottish Premiership'
  capabilities: [2]
  tool:
    name: get_teams_in_league
    description: The teams that play in a league.

- question: Which teams have their home ground in Turin?
  sql: SELECT team_name FROM teams WHERE stadium_name IN (SELECT stadium_name FROM stadiums WHERE
    city = 'Turin')
  capabilities: [2]
  tool:
    name: get_teams_in_city
    description: The teams whose home ground is in a town or city, named in English.

- question: Which teams share the Stadio Luigi Ferraris?
  sql: SELECT team_name FROM teams WHERE stadium_name = 'Stadio Luigi Ferraris'
  capabilities: [2]
  tool:
    name: get_teams_at_stadium
    description: The teams that have a stadium as their home ground.

- question: Which teams were founded in 1899?
  sql: SELECT team_name FROM teams WHERE founded_year = 1899
  capabilities: [2]
  tool:
    name: get_teams_founded_in
    description: The teams founded in a year.

- question: Which teams were founded before 1878?
  sql: SELECT team_name FROM teams WHERE founded_year < 1878
  capabilities: [2]
  tool:
    name: get_teams_founded_before
    description: The teams founded before a year, not counting that year.

- question: Which teams were founded after 1965?
  sql: SELECT team_name FROM teams WHERE founded_year > 1965
  capabilities: [2]
  tool:
    name: get_teams_founded_after
    description: The teams founded after a year, not counting that year.

- question: How many teams were founded before 1890?
  sql: SELECT COUNT(*) FROM teams WHERE founded_year < 1890
  capabilities: [2]
  tool:
    name: count_teams_founded_before
    description: How many teams were founded before a year, not counting that year.

- question: How many La Liga teams were founded before 1903?
  sql: SELECT COUNT(*) FROM teams WHERE league_name = 'La Liga' AND founded_year < 1903
  capabilities: [2]
  tool:
    name: count_league_teams_founded_before
    description: How many teams of one league were founded before a year, not counting that year.

- question: Which is the oldest team in Serie A?
  sql: SELECT team_name FROM teams WHERE league_name = 'Serie A' ORDER BY founded_year LIMIT 1
  capabilities: [2]
  tool:
    name: get_oldest_team_in_league
    description: The team of a league that was founded first.

- question: Which Bundesliga team was founded most recently?
  sql: SELECT team_name FROM teams WHERE league_name = 'Bundesliga' ORDER BY founded_year DESC LIMIT
    1
  capabilities: [2]
  tool:
    name: get_youngest_team_in_league
    description: The team of a league that was founded last.

- question: What is the build-up play speed of Manchester City?
  sql: SELECT play_speed FROM teams WHERE team_name = 'Manchester City'
  capabilities: [2]
  tool:
    name: get_team_play_speed
    description: A team's build-up play speed, from 1 to 100 (sample figure).

- question: What is the build-up play dribbling of Real Sociedad?
  sql: SELECT play_dribble FROM teams WHERE team_name = 'Real Sociedad'
  capabilities: [2]
  tool:
    name: get_team_play_dribble
    description: A team's build-up play dribbling, from 1 to 100 (sample figure).

- question: What is the build-up play passing of Inter Milan?
  sql: SELECT play_passing FROM teams WHERE team_name = 'Inter Milan'
  capabilities: [2]
  tool:
    name: get_team_play_passing
    description: A team's build-up play passing, from 1 to 100 (sample figure).

- question: What is the chance creation passing of AC Milan?
  sql: SELECT chance_passing FROM teams WHERE team_name = 'AC Milan'
  capabilities: [2]
  tool:
    name: get_team_chance_passing
    description: A team's chance creation passing, from 1 to 100 (sample figure).

- question: What is the chance creation crossing of Sporting Braga?
  sql: SELECT chance_crossing FROM teams WHERE team_name = 'Sporting Braga'
  capabilities: [2]
  tool:
    name: get_team_chance_crossing
    description: A team's chance creation crossing, from 1 to 100 (sample figure).

- question: What is the chance creation shooting of Sporting CP?
  sql: SELECT chance_shooting FROM teams WHERE team_name = 'Sporting CP'
  capabilities: [2]
  tool:
    name: get_team_chance_shooting
    description: A team's chance creation shooting, from 1 to 100 (sample figure).

- question: What is the defence pressure of Borussia Dortmund?
  sql: SELECT defence_pressure FROM teams WHERE team_name = 'Borussia Dortmund'
  capabilities: [2]
  tool:
    name: get_team_defence_pressure
    description: A team's defence pressure, from 1 to 100 (sample figure).

- question: What is the defence aggression of Atlético Madrid?
  sql: SELECT defence_aggression FROM teams WHERE team_name = 'Atlético Madrid'
  capabilities: [2]
  tool:
    name: get_team_defence_aggression
    description: A team's defence aggression, from 1 to 100 (sample figure).

- question: What is the defence width of Olympique Lyonnais?
  sql: SELECT defence_width FROM teams WHERE team_name = 'Olympique Lyonnais'
  capabilities: [2]
  tool:
    name: get_team_defence_width
    description: A team's defence width, from 1 to 100 (sample figure).

- question: What are the build-up play speed, dribbling and passing of Feyenoord?
  sql: SELECT play_speed, play_dribble, play_passing FROM teams WHERE team_name = 'Feyenoord'
  capabilities: [2]
  tool:
    name: get_team_build_up_ratings
    description: A team's build-up play speed, dribbling and passing (sample figures).

- question: What are the defence pressure, aggression and width of Rangers FC?
  sql: SELECT defence_pressure, defence_aggression, defence_width FROM teams WHERE team_name =
    'Rangers FC'
  capabilities: [2]
  tool:
    name: get_team_defence_ratings
    description: A team's defence pressure, aggression and width (sample figures).

- question: Which team has a build-up play speed of 31, dribbling of 32 and passing of 53?
  sql: SELECT team_name FROM teams WHERE play_speed = 31 AND play_dribble = 32 AND play_passing = 53
  capabilities: [2]
  tool:
    name: get_teams_by_build_up_ratings
    description: The teams with exactly this build-up play speed, dribbling and passing (sample
      figures).

- question: Which teams have a build-up play speed of over 85?
  sql: SELECT team_name FROM teams WHERE play_speed > 85
  capabilities: [2]
  tool:
    name: get_teams_with_play_speed_over
    description: The teams whose build-up play speed is over a value (sample figures).

- question: Which teams have a build-up play speed of under 24?
  sql: SELECT team_name FROM teams WHERE play_speed < 24
  capabilities: [2]
  tool:
    name: get_teams_with_play_speed_under
    description: The teams whose build-up play speed is under a value (sample figures).

- question: Which Ligue 1 team has the highest build-up play speed?
  sql: SELECT team_name FROM teams WHERE league_name = 'Ligue 1' ORDER BY play_speed DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_fastest_team_in_league
    description: The team of a league with the highest build-up play speed (sample figures).

- question: Which Premier League team has the lowest build-up play speed?
  sql: SELECT team_name FROM teams WHERE league_name = 'Premier League' ORDER BY play_speed LIMIT 1
  capabilities: [2]
  tool:
    name: get_slowest_team_in_league
    description: The team of a league with the lowest build-up play speed (sample figures).

- question: Which Eredivisie team has the highest defence aggression?
  sql: SELECT team_name FROM teams WHERE league_name = 'Eredivisie' ORDER BY defence_aggression DESC
    LIMIT 1
  capabilities: [2]
  tool:
    name: get_most_aggressive_team_in_league
    description: The team of a league with the highest defence aggression (sample figures).

- question: What is the average build-up play speed in the Bundesliga?
  sql: SELECT AVG(play_speed) FROM teams WHERE league_name = 'Bundesliga'
  capabilities: [2]
  tool:
    name: get_league_average_play_speed
    description: The mean build-up play speed of a league's teams (sample figures).

- question: What is the average defence width in the Primeira Liga?
  sql: SELECT AVG(defence_width) FROM teams WHERE league_name = 'Primeira Liga'
  capabilities: [2]
  tool:
    name: get_league_average_defence_width
    description: The mean defence width of a league's teams (sample figures).
