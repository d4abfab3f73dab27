"""The pages, in the groups of the sidebar's menu. Each is drawn by the module of its path in `app.views`."""

from typing import NamedTuple


class Page(NamedTuple):
    title: str
    symbol: str
    group: str = ""

    @property
    def icon(self) -> str:
        return f":material/{self.symbol}:"


HOME = "home"
PAGES = {
    HOME: Page("Home", "home"),
    "complete": Page("Complete", "search_insights", "Query"),
    "ask": Page("Ask", "forum", "Query"),
    "classify": Page("Classify", "fact_check", "Query"),
    "explore": Page("Explore", "hub", "Query"),
    "discover": Page("Discover", "travel_explore", "Improve"),
    "align": Page("Align", "join_inner", "Improve"),
    "curate": Page("Curate", "rule", "Improve"),
    "data": Page("Data", "upload_file", "Manage"),
    "models": Page("Models", "model_training", "Manage"),
    "compare": Page("Compare", "leaderboard", "Manage"),
}
