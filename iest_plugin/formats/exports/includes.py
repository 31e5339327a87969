"""Resolution of the references from X API v2 tweets to the `includes` of their response."""

from typing import Any


def resolve_includes(tweets: list[Any], includes: Any) -> list[Any]:
    """Return copies of `tweets` with the author and the referenced tweets embedded, as in twarc."""
    users, originals = _index_by_id(includes, "users"), _index_by_id(includes, "tweets")

    def resolve_tweet(tweet: dict[str, Any]) -> dict[str, Any]:
        tweet = dict(tweet)
        if author := users.get(str(tweet.get("author_id"))):
            tweet.setdefault("author", author)
        if isinstance(references := tweet.get("referenced_tweets"), list):
            tweet["referenced_tweets"] = [
                originals.get(str(item.get("id")), {}) | item if isinstance(item, dict) else item
                for item in references
            ]
        return tweet

    return [resolve_tweet(tweet) if isinstance(tweet, dict) else tweet for tweet in tweets]


def _index_by_id(includes: Any, key: str) -> dict[str, dict[str, Any]]:
    items = includes.get(key) if isinstance(includes, dict) else None
    if not isinstance(items, list):
        return {}
    return {str(item["id"]): item for item in items if isinstance(item, dict) and "id" in item}
