"""The topic of each published domain, which decides whether a topic policy applies to it."""

_DOMAINS = {
    "Education & Students": """
        california_schools college_completion computer_student cs_semester student_club
        student_loan university
    """,
    "Finance & Economics": """
        coinmarketcap debit_card_specializing donor financial
    """,
    "Food, Restaurants & Beverage": """
        beer_factory cookbook craftbeer food_inspection food_inspection_2 menu restaurant
    """,
    "Geography & Demographics": """
        address mondial_geo world world_development_indicators
    """,
    "Government, Law & Public Services, Human Capital": """
        chicago_crime human_resources legislator public_review_platform shooting
    """,
    "Health & Medicine": """
        genes mental_health_survey synthea thrombosis_prediction toxicology
    """,
    "Literature, Language & Publishing": """
        authors books citeseer language_corpus shakespeare
    """,
    "Movies, TV & Entertainment, Social Media": """
        card_games disney law_episode movie movie_3 movie_platform movielens movies_4
        music_platform_2 music_tracker simpson_episodes social_media superhero talkingdata
        video_games
    """,
    "Retail, Sales & Commerce": """
        book_publishing_company car_retails regional_sales retail_complains retail_world retails
        sales sales_in_weather superstore works_cycles
    """,
    "Sports & Athletics": """
        european_football_1 european_football_2 formula_1 hockey ice_hockey_draft olympics
        professional_basketball soccer_2016
    """,
    "Technology & Software": """
        app_store codebase_comments codebase_community image_and_language software_company
    """,
    "Transportation & Mobility": """
        airline bike_share_1 cars shipping trains
    """,
}

TOPICS = {domain: topic for topic, domains in _DOMAINS.items() for domain in domains.split()}

# The domains whose tools are not SQL, and the server of each, which the user runs as an upstream.
# None of them has a topic.
SERVERS = {"bpo": "environment/bpo/mcp/server.py"}
