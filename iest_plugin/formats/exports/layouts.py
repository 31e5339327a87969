"""The supported export layouts, as data. docs/formats.md lists them for users."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from iest_plugin.formats.exports.markup import convert_html, decode_entities, decode_twarc_csv

METADATA_NAMES = ("id", "time", "author", "language")
FULL_TEXT = "full_text"


@dataclass(frozen=True, eq=False)
class ExportLayout:
    """The locations of a post's fields in one record.

    Each field is a list of candidates, of which the first with a value is used. A candidate is a
    path (see `field_paths`), or a template with paths in braces, which must all have a value.

    # Parameters

    signatures : A record has this layout if it has all space-separated paths of any signature.
    non_post_markers : A record with a value at one of these paths is not a post.
    placeholders : Texts that mark removed content, and are treated as missing.
    decode_text : Converts the stored text to plain text.
    is_flat : The layout applies only to tables with dotted column names, not to nested JSON.
    """

    name: str
    signatures: tuple[str, ...]
    text: tuple[str, ...]
    id: tuple[str, ...] = ("id",)
    time: tuple[str, ...] = ("created_at",)
    author: tuple[str, ...] = ()
    language: tuple[str, ...] = ("lang",)
    non_post_markers: tuple[str, ...] = ()
    placeholders: tuple[str, ...] = ()
    decode_text: Callable[[str], str] = str
    is_flat: bool = False


def _add_prefix(prefix: str, paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(
        path.replace("{", f"{{{prefix}.") if "{" in path else f"{prefix}.{path}" for path in paths
    )


def _nest_layout(layout: ExportLayout, key: str, name: str, *signatures: str) -> ExportLayout:
    """Return `layout` for records that contain the post under `key`."""
    fields = {
        field: _add_prefix(key, getattr(layout, field)) for field in ("text", *METADATA_NAMES)
    }
    return replace(layout, name=name, signatures=signatures, **fields)  # type: ignore[arg-type]


# The leading columns that `label` writes for a nested layout, so that its output can be read again.
LABELLED_EXPORT = ExportLayout(
    "flattened export",
    signatures=(" ".join([*METADATA_NAMES, FULL_TEXT]),),
    text=(FULL_TEXT,),
    time=("time",),
    author=("author",),
    language=("language",),
)

_X_V1_TEXT = ("extended_tweet.full_text", "full_text", "text")
_X_V1 = ExportLayout(
    "X API v1.1",
    signatures=(
        "id_str created_at text",
        "id_str created_at full_text",
        "extended_tweet.full_text",
        "retweeted_status text",
        "retweeted_status full_text",
        "user.screen_name created_at text",
        "user.screen_name created_at full_text",
        "delete.status",
        "limit.track",
    ),
    text=(*_add_prefix("retweeted_status", _X_V1_TEXT), *_X_V1_TEXT),
    id=("id_str", "id"),
    author=("user.screen_name", "user.id_str"),
    decode_text=decode_entities,
)
_X_ARCHIVE = _nest_layout(
    replace(_X_V1, text=("note_tweet.text", *_X_V1.text)),
    "tweet",
    "X archive",
    "tweet.full_text",
    "tweet.id_str tweet.text",
    "like.tweetId",
)

_X_V2_TEXT = ("note_tweet.text", "text")
_X_V2 = ExportLayout(
    "X API v2",
    signatures=(
        "text note_tweet",
        "text referenced_tweets",
        "text edit_history_tweet_ids",
        "text __twarc",
        "id text author_id created_at",
    ),
    text=(*_add_prefix("referenced_tweets[type=retweeted]", _X_V2_TEXT), *_X_V2_TEXT),
    author=("author.username", "author_id"),
    decode_text=decode_entities,
)
_X_V2_RESPONSE = _nest_layout(_X_V2, "data", "X API v2 response", "data.text data.id")
# By default twarc-csv replaces the text of a retweet with that of the original.
_TWARC_CSV = replace(
    _X_V2,
    name="twarc-csv",
    signatures=("text referenced_tweets.retweeted.id", "text __twarc.version"),
    decode_text=decode_twarc_csv,
    is_flat=True,
)

_SNSCRAPE_TEXT = ("rawContent", "content")
_SNSCRAPE = ExportLayout(
    "snscrape",
    signatures=("rawContent date", "content renderedContent date"),
    text=(*_add_prefix("retweetedTweet", _SNSCRAPE_TEXT), *_SNSCRAPE_TEXT),
    time=("date",),
    author=("user.username", "username"),
    decode_text=decode_entities,
)

_MASTODON = ExportLayout(
    "Mastodon statuses",
    signatures=("content account.acct", "content spoiler_text"),
    text=("content",),
    author=("account.acct",),
    language=("language",),
    non_post_markers=("reblog.content", "reblog.id"),
    decode_text=convert_html,
)
_MASTODON_OUTBOX = ExportLayout(
    "Mastodon outbox",
    signatures=(
        "type actor object.attributedTo",
        "type actor object.content",
        "[type=Announce] actor object",
        "[type=Like] actor object",
        "[type=Delete] actor object",
    ),
    text=("object[type=Note].content", "object[type=Question].content"),
    non_post_markers=("[type=Announce].type", "[type=Like].type", "[type=Delete].type"),
    id=("object.id", "id"),
    time=("object.published", "published"),
    author=("actor",),
    language=("object.contentMap",),
    decode_text=convert_html,
)

_BLUESKY_TYPE = "[$type=app.bsky.feed.post]"
_BLUESKY = ExportLayout(
    "Bluesky posts",
    signatures=("uri record.text", "uri record.$type", "uri value.$type", _BLUESKY_TYPE),
    text=("record.text", f"value{_BLUESKY_TYPE}.text", f"{_BLUESKY_TYPE}.text"),
    id=("uri",),
    # The Python SDK serialises `createdAt` as `created_at`.
    time=("record.createdAt", "record.created_at", "value.createdAt", "createdAt"),
    author=("author.handle", "author.did"),
    language=("record.langs.0", "value.langs.0", "langs.0"),
)
_BLUESKY_FEED = _nest_layout(_BLUESKY, "post", "Bluesky feed", "post.uri post.record")
_JETSTREAM = ExportLayout(
    "Bluesky Jetstream",
    signatures=("did time_us kind",),
    text=("commit[collection=app.bsky.feed.post].record.text",),
    id=("at://{did}/{commit.collection}/{commit.rkey}",),
    time=("commit.record.createdAt", "time_us"),
    author=("did",),
    language=("commit.record.langs.0",),
)

_REDDIT = ExportLayout(
    "Reddit",
    signatures=("body subreddit", "body created_utc", "title selftext"),
    text=("body", "{title}\n\n{selftext}", "title", "selftext"),
    time=("created_utc",),
    author=("author",),
    language=(),
    placeholders=(
        "[deleted]",
        "[removed]",
        "[deleted by user]",
        "[ Removed by Reddit ]",
        "[ Removed by moderator ]",
    ),
    decode_text=decode_entities,
)
_REDDIT_API = _nest_layout(
    _REDDIT, "data", "Reddit API", "kind data.body", "kind data.title data.selftext"
)

# In order of precedence.
EXPORT_LAYOUTS = (
    LABELLED_EXPORT,
    _X_ARCHIVE,
    _X_V1,
    _TWARC_CSV,
    _X_V2,
    _X_V2_RESPONSE,
    _SNSCRAPE,
    _MASTODON,
    _MASTODON_OUTBOX,
    _JETSTREAM,
    _BLUESKY,
    _BLUESKY_FEED,
    _REDDIT,
    _REDDIT_API,
)

# Paths of the record lists in API responses and single-document exports.
PAGE_PATHS = (
    "data",  # X API v2
    "statuses",  # X API v1.1 search, Mastodon search
    "orderedItems",  # Mastodon outbox
    "feed",  # Bluesky
    "posts",
    "records",
    "data.children",  # Reddit API
    "tweets",
)
