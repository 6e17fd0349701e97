-- The league tables follow from the matches: three points a win, one a draw.
CREATE TABLE standings (
    team_name TEXT, league_name TEXT, season TEXT, position INTEGER, points INTEGER,
    wins INTEGER, draws INTEGER, losses INTEGER,
    goals_for INTEGER, goals_against INTEGER, goal_difference INTEGER
);

WITH sides (team_name, league_name, season, scored, conceded) AS (
    SELECT home_team, league_name, season, home_goals, away_goals FROM matches
    UNION ALL
    SELECT away_team, league_name, season, away_goals, home_goals FROM matches
), totals AS (
    SELECT team_name, league_name, season,
        sum(scored > conceded) AS wins,
        sum(scored = conceded) AS draws,
        sum(scored < conceded) AS losses,
        sum(scored) AS goals_for,
        sum(conceded) AS goals_against
    FROM sides GROUP BY team_name, league_name, season
)
INSERT INTO standings
SELECT team_name, league_name, season,
    row_number() OVER (
        PARTITION BY league_name, season
        ORDER BY 3 * wins + draws DESC, goals_for - goals_against DESC, goals_for DESC, team_name
    ) AS position,
    3 * wins + draws, wins, draws, losses, goals_for, goals_against, goals_for - goals_against
FROM totals ORDER BY season, league_name, position;
