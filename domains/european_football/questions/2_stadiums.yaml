# Capability 2: one REST tool and one task for each question about stadiums and tickets.

- question: In which city is the Allianz Stadium?
  sql: SELECT city FROM stadiums WHERE stadium_name = 'Allianz Stadium'
  capabilities: [2]
  tool:
    name: get_stadium_city
    description: The town or city where a stadium stands.

- question: What is the capacity of the Allianz Arena?
  sql: SELECT capacity FROM stadiums WHERE stadium_name = 'Allianz Arena'
  capabilities: [2]
  tool:
    name: get_stadium_capacity
    description: How many spectators a stadium holds (sample figure).

- question: How many spectators does the home ground of Dundee FC hold?
  sql: SELECT s.capacity FROM teams AS t JOIN stadiums AS s ON t.stadium_name = s.stadium_name WHERE
    t.team_name = 'Dundee FC'
  capabilities: [2]
  tool:
    name: get_team_stadium_capacity
    description: How many spectators a team's home ground holds (sample figure).

- question: How many euros does a tour of St James' Park cost?
  sql: SELECT tour_price FROM stadiums WHERE stadium_name = 'St James'' Park'
  capabilities: [2]
  tool:
    name: get_stadium_tour_price
    description: The price of a stadium tour, in euros (sample figure).

- question: In which city is Het Kasteel, and what is its capacity?
  sql: SELECT city, capacity FROM stadiums WHERE stadium_name = 'Het Kasteel'
  capabilities: [2]
  tool:
    name: get_stadium_details
    description: A stadium's city and capacity (sample figure).

- question: Which stadiums have Allianz in their name?
  sql: SELECT stadium_name FROM stadiums WHERE stadium_name LIKE '%Allianz%'
  capabilities: [2]
  tool:
    name: search_stadiums_by_name
    description: The full names of the stadiums whose name contains a piece of text. Other tools
      need a stadium's full name.

- question: Which stadiums are in Lisbon?
  sql: SELECT stadium_name FROM stadiums WHERE city = 'Lisbon'
  capabilities: [2]
  tool:
    name: get_stadiums_in_city
    description: The stadiums in a town or city, named in English.

- question: Which stadiums are home to Serie A teams?
  sql: SELECT DISTINCT stadium_name FROM teams WHERE league_name = 'Serie A'
  capabilities: [2]
  tool:
    name: get_stadiums_in_league
    description: The home grounds of a league's teams.

- question: How many of the stadiums are in London?
  sql: SELECT COUNT(*) FROM stadiums WHERE city = 'London'
  capabilities: [2]
  tool:
    name: count_stadiums_in_city
    description: How many stadiums are in a town or city.

- question: Which is the largest stadium in Glasgow?
  sql: SELECT stadium_name FROM stadiums WHERE city = 'Glasgow' ORDER BY capacity DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_largest_stadium_in_city
    description: The stadium of a city with the highest capacity (sample figures).

- question: Which is the smallest stadium in Edinburgh?
  sql: SELECT stadium_name FROM stadiums WHERE city = 'Edinburgh' ORDER BY capacity LIMIT 1
  capabilities: [2]
  tool:
    name: get_smallest_stadium_in_city
    description: The stadium of a city with the lowest capacity (sample figures).

- question: Which is the largest home ground in Ligue 1?
  sql: SELECT s.stadium_name FROM teams AS t JOIN stadiums AS s ON t.stadium_name = s.stadium_name
    WHERE t.league_name = 'Ligue 1' ORDER BY s.capacity DESC LIMIT 1
  capabilities: [2]
  tool:
    name: get_largest_stadium_in_league
    description: The home ground in a league with the highest capacity (sample figures).

- question: Which is the smallest home ground in the Primeira Liga?
  sql: SELECT s.stadium_name FROM teams AS t JOIN stadiums AS s ON t.stadium_name = s.stadium_name
    WHERE t.league_name = 'Primeira Liga' ORDER BY s.capacity LIMIT 1
  capabilities: [2]
  tool:
    name: get_smallest_stadium_in_league
    description: The home ground in a league with the lowest capacity (sample figures).

- question: Which stadiums hold more than 80,000 spectators?
  sql: SELECT stadium_name FROM stadiums WHERE capacity > 80000
  capabilities: [2]
  tool:
    name: get_stadiums_with_capacity_over
    description: The stadiums that hold more than a number of spectators (sample figures).

- question: Which stadiums hold fewer than 12,000 spectators?
  sql: SELECT stadium_name FROM stadiums WHERE capacity < 12000
  capabilities: [2]
  tool:
    name: get_stadiums_with_capacity_under
    description: The stadiums that hold fewer than a number of spectators (sample figures).

- question: How many stadiums hold more than 60,000 spectators?
  sql: SELECT COUNT(*) FROM stadiums WHERE capacity > 60000
  capabilities: [2]
  tool:
    name: count_stadiums_with_capacity_over
    description: How many stadiums hold more than a number of spectators (sample figures).

- question: How many stadiums hold from 30,000 to 40,000 spectators, both included?
  sql: SELECT COUNT(*) FROM stadiums WHERE capacity BETWEEN 30000 AND 40000
  capabilities: [2]
  tool:
    name: count_stadiums_with_capacity_between
    description: How many stadiums have a capacity in a range, both ends included (sample figures).

- question: What is the combined capacity of the stadiums in Manchester?
  sql: SELECT SUM(capacity) FROM stadiums WHERE city = 'Manchester'
  capabilities: [2]
  tool:
    name: get_city_total_capacity
    description: The combined capacity of a city's stadiums (sample figures).

- question: What is the average capacity of the stadiums in Seville?
  sql: SELECT AVG(capacity) FROM stadiums WHERE city = 'Seville'
  capabilities: [2]
  tool:
    name: get_city_average_capacity
    description: The mean capacity of a city's stadiums (sample figures).

- question: Which stadium in Berlin has the cheapest tour?
  sql: SELECT stadium_name FROM stadiums WHERE city = 'Berlin' ORDER BY tour_price LIMIT 1
  capabilities: [2]
  tool:
    name: get_cheapest_tour_in_city
    description: The stadium of a city with the cheapest tour (sample figures).

- question: How many euros did a ticket for one Arsenal FC match cost in 2022/2023?
  sql: SELECT match_ticket_price FROM tickets WHERE team_name = 'Arsenal FC' AND season =
    '2022/2023'
  capabilities: [2]
  tool:
    name: get_match_ticket_price
    description: The price of a ticket for one of a team's matches in a season, in euros (sample
      figure).

- question: How many euros did a Hertha BSC season ticket cost in 2023/2024?
  sql: SELECT season_ticket_price FROM tickets WHERE team_name = 'Hertha BSC' AND season =
    '2023/2024'
  capabilities: [2]
  tool:
    name: get_season_ticket_price
    description: The price of a team's season ticket, in euros (sample figure).

- question: How many season ticket holders did SL Benfica have in 2021/2022?
  sql: SELECT season_ticket_holders FROM tickets WHERE team_name = 'SL Benfica' AND season =
    '2021/2022'
  capabilities: [2]
  tool:
    name: get_season_ticket_holders
    description: How many people held a team's season ticket (sample figure).

- question: Which team had the most season ticket holders in 2022/2023?
  sql: SELECT team_name FROM tickets WHERE season = '2022/2023' ORDER BY season_ticket_holders DESC
    LIMIT 1
  capabilities: [2]
  tool:
    name: get_team_with_most_ticket_holders
    description: The team with the most season ticket holders in a season, over all leagues (sample
      figures).

- question: Which team had the most expensive season ticket in 2021/2022?
  sql: SELECT team_name FROM tickets WHERE season = '2021/2022' ORDER BY season_ticket_price DESC
    LIMIT 1
  capabilities: [2]
  tool:
    name: get_team_with_dearest_season_ticket
    description: The team with the most expensive season ticket in a season, over all leagues
      (sample figures).

- question: Which team had the cheapest season ticket in 2023/2024?
  sql: SELECT team_name FROM tickets WHERE season = '2023/2024' ORDER BY season_ticket_price LIMIT 1
  capabilities: [2]
  tool:
    name: get_team_with_cheapest_season_ticket
    description: The team with the cheapest season ticket in a season, over all leagues (sample
      figures).

- question: How many teams charged under 40 euros for a match ticket in 2023/2024?
  sql: SELECT COUNT(*) FROM tickets WHERE season = '2023/2024' AND match_ticket_price < 40
  capabilities: [2]
  tool:
    name: count_teams_with_match_ticket_under
    description: How many teams sold a match ticket for under a price in a season, in euros (sample
      figures).
