import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest

from iest_plugin.formats.exports.layouts import EXPORT_LAYOUTS, METADATA_NAMES
from iest_plugin.formats.exports.markup import convert_html
from iest_plugin.formats.tables import MissingTextColumnError, open_table
from iest_plugin.formats.tables.records import find_record_text
from tests.formats.helpers import (
    CASES_DIRECTORY,
    convert_table,
    create_zip,
    format_json_lines,
    read_notes,
    read_records,
    read_texts,
)

X_TIME, ISO_TIME, UNIX_TIME = "Sat Jul 22 04:26:40 +0000 2023", "2023-07-22T04:26:40Z", 1690000000
V1 = {"id_str": "7", "created_at": X_TIME, "lang": "en", "user": {"screen_name": "ann"}}
V2 = {"id": "7", "created_at": ISO_TIME, "lang": "en", "author_id": "1"}
V2_INCLUDES = {
    "users": [{"id": "1", "username": "ann"}],
    "tweets": [{"id": "6", "text": "cut…", "note_tweet": {"text": "a &amp; b"}}],
}
V2_RETWEET = V2 | {"text": "RT cut…", "referenced_tweets": [{"type": "retweeted", "id": "6"}]}
SNSCRAPE = {"id": "7", "date": ISO_TIME, "lang": "en", "user": {"username": "ann"}}
STATUS = {"id": "7", "created_at": ISO_TIME, "language": "en", "account": {"acct": "ann"}}
BLUESKY_RECORD = {"$type": "app.bsky.feed.post", "text": "a & b", "createdAt": ISO_TIME}
BLUESKY = {"uri": "7", "author": {"handle": "ann"}, "record": BLUESKY_RECORD | {"langs": ["en"]}}
REDDIT = {"id": "7", "author": "ann", "created_utc": UNIX_TIME, "subreddit": "x"}

POSTS = {
    "v1 extended": V1 | {"full_text": "a &amp; b"},
    "v1 retweet": V1 | {"full_text": "RT cut…", "retweeted_status": {"full_text": "a &amp; b"}},
    "v1 quote": V1 | {"text": "a &amp; b", "quoted_status": {"text": "other"}},
    "v1 search": {"statuses": [V1 | {"text": "a &amp; b"}], "search_metadata": {}},
    "v2 page": {"data": [V2_RETWEET], "includes": V2_INCLUDES},
    "v2 stream": {"data": V2_RETWEET, "includes": V2_INCLUDES, "matching_rules": []},
    "snscrape retweet": SNSCRAPE | {"rawContent": "RT", "retweetedTweet": {"rawContent": "a & b"}},
    "snscrape 0.3": SNSCRAPE | {"content": "a &amp; b", "renderedContent": "other"},
    "mastodon": STATUS | {"content": "<p>a &amp; b</p>", "text": None, "reblog": None},
    "bluesky post": BLUESKY,
    "bluesky search": {"posts": [BLUESKY], "cursor": "1"},
    "bluesky feed": {"feed": [{"post": BLUESKY, "reply": {"parent": {"record": {"text": "x"}}}}]},
    "reddit comment": REDDIT | {"body": "a &amp; b", "created_utc": str(UNIX_TIME)},
    "reddit link": REDDIT | {"title": "a &amp; b", "selftext": ""},
    "reddit removed body": REDDIT | {"title": "a &amp; b", "selftext": "[removed]"},
    "reddit listing": {"data": {"children": [{"kind": "t1", "data": REDDIT | {"body": "a & b"}}]}},
}
NON_POSTS = {
    "v1 delete": {"delete": {"status": {"id_str": "7"}}},
    "v1 limit": {"limit": {"track": 5}},
    "archive like": {"like": {"tweetId": "7", "fullText": "liked"}},
    "mastodon boost": STATUS | {"content": "RT", "reblog": STATUS | {"content": "<p>other</p>"}},
    "outbox boost": {"type": "Announce", "actor": "a", "object": {"type": "Note", "content": "x"}},
    "jetstream identity": {"did": "d", "time_us": 1, "kind": "identity", "identity": {}},
    "bluesky like": {"uri": "7", "value": {"$type": "app.bsky.feed.like"}},
    "reddit deleted": REDDIT | {"title": "[deleted by user]", "selftext": "[removed]"},
}


@pytest.mark.parametrize("name", POSTS)
@pytest.mark.parametrize("indent", [None, 2])
def test_post_fields(write_file, name, indent):
    (row,) = read_records(write_file("a.json", json.dumps(POSTS[name], indent=indent)))
    language = None if name.startswith("reddit") else "en"
    assert list(row.values())[:5] == ["7", ISO_TIME, "ann", language, "a & b"]


@pytest.mark.parametrize("name", NON_POSTS)
def test_non_post_is_kept_without_a_text(write_file, name):
    path = write_file("a.jsonl", format_json_lines(NON_POSTS[name], POSTS["v1 extended"]))
    assert read_texts(path) == [None, "a & b"]
    assert find_record_text(NON_POSTS[name]) is None
    assert "without a post, such as likes, boosts and deletions: 1" in read_notes(path)


def test_submission_joins_title_and_body():
    record = REDDIT | {"title": "Bad {day}", "selftext": "It rained"}
    assert find_record_text(record) == "Bad {day}\n\nIt rained"


def test_notes_name_the_layout_and_fields():
    assert read_notes(CASES_DIRECTORY / "exports" / "twitter_v1_stream.jsonl") == (
        "Layout: X API v1.1. Text read from text (1), extended_tweet.full_text (1), "
        "retweeted_status.extended_tweet.full_text (1)."
    )


def test_json_lines_output_keeps_records_whole(write_file):
    records = [POSTS["v2 stream"], POSTS["v1 retweet"], NON_POSTS["v1 delete"]]
    output = convert_table(write_file("a.json", json.dumps(records, indent=1)), "jsonl")
    assert list(map(json.loads, output.splitlines())) == [
        record | {"emotion": emotion}
        for record, emotion in zip(records, ["joy", "joy", None], strict=True)
    ]


def test_leading_columns_overwrite_no_key(write_file):
    record = POSTS["v1 retweet"] | {"id": 7.0, "time": "mine", "record.time": "also mine"}
    (row,) = read_records(write_file("a.jsonl", format_json_lines(record)))
    assert (row["full_text"], row["record.full_text"]) == ("a & b", "RT cut…")
    assert (row["id"], row["record.id"]) == ("7", 7.0)
    assert (row["record.time_2"], row["record.time"]) == ("mine", "also mine")


def test_text_column_overrides_the_layout(write_file):
    path = write_file("a.jsonl", format_json_lines(POSTS["v1 quote"]))
    assert read_texts(path, text_column="quoted_status.text") == ["other"]
    with pytest.raises(MissingTextColumnError, match="has no 'quoted.text'"):
        read_texts(path, text_column="quoted.text")


def test_text_key_added_by_the_user_has_precedence(write_file):
    record = REDDIT | {"body": "raw", "text": "cleaned"}
    assert find_record_text(record) == "cleaned"
    assert read_texts(write_file("a.jsonl", format_json_lines(record))) == ["cleaned"]
    assert read_texts(write_file("a.csv", pd.DataFrame([record]).to_csv())) == ["cleaned"]


def test_twarc_csv(write_file):
    content = (
        "id,referenced_tweets.retweeted.id,author_id,created_at,text,lang,author.username\n"
        f"7,,1,{ISO_TIME},a &amp; b\\nc,en,ann\n"
    )
    path = write_file("a.csv", content)
    with open_table(path) as table:
        (row,) = table.iter_rows()
        metadata = [row.cells[table.metadata_columns[name]] for name in METADATA_NAMES]
        assert (row.text, metadata) == ("a & b\nc", ["7", ISO_TIME, "ann", "en"])
        assert next(table.iter_record_batches([table.text_index]))[0].to_pylist() == [row.text]
    output = csv.reader(io.StringIO(convert_table(path, "csv").decode()))
    assert [cells[:-1] for cells in output] == list(csv.reader(io.StringIO(content)))


@pytest.mark.parametrize(
    "name",
    [
        "twitter_v1_stream.jsonl",
        "snscrape.jsonl",
        "reddit_comments.ndjson",
        "mastodon_statuses.jsonl",
    ],
)
def test_export_converted_with_pandas(write_file, name):
    path = CASES_DIRECTORY / "exports" / name
    records = list(map(json.loads, path.read_text().splitlines()))
    flat_path = write_file("a.csv", pd.json_normalize(records).to_csv())
    nested_path = write_file("a.parquet", pd.DataFrame(records).to_parquet())
    assert read_texts(flat_path) == read_texts(nested_path) == read_texts(path)


def format_archive_file(name, *records):
    return f"window.YTD.{name} = {json.dumps(records, indent=2)}"


@pytest.mark.parametrize("container", ["zip", "directory"])
def test_x_archive_parts_and_long_posts(write_file, tmp_path, container):
    long_text = "The first forty characters of this post & then its end"
    truncated_text = "@bo The first forty characters of this post &amp; th… https://t.co/x"
    note = {"noteTweet": {"createdAt": "2023-07-22T04:26:41.000Z", "core": {"text": long_text}}}
    texts = {"": "one", "-part2": truncated_text, "-part10": "three"}
    members = {
        f"data/tweets{suffix}.js": format_archive_file(
            "tweets.part0", {"tweet": V1 | {"full_text": text}}
        )
        for suffix, text in texts.items()
    } | {
        "data/note-tweet.js": format_archive_file("note_tweet.part0", note),
        "data/direct-messages.js": format_archive_file(
            "direct_messages.part0", {"text": "private"}
        ),
        "assets/config.json": "{}",
    }
    for name, content in members.items():
        write_file(f"archive/{name}", content)
    path = write_file("a.zip", create_zip(members)) if container == "zip" else tmp_path / "archive"
    assert read_texts(path) == ["one", long_text, "three"]


@pytest.mark.parametrize(
    "content, expected",
    [
        ("<p>one</p><p>two<br>three</p>", "one\n\ntwo\nthree"),
        ("<p>I &lt;3 &lt;b&gt; &amp;amp;</p>", "I <3 <b> &amp;"),
        (
            '<a href="x"><span class="invisible">https://</span><span>a.example</span></a>',
            "https://a.example",
        ),
        ("1 < 2 > 0", "1 < 2 > 0"),
    ],
)
def test_convert_html(content, expected):
    assert convert_html(content) == expected


def test_documentation_lists_every_layout():
    page = (Path(__file__).parents[3] / "docs" / "formats.md").read_text()
    assert [layout.name for layout in EXPORT_LAYOUTS if f"| {layout.name} |" not in page] == []


def test_record_with_similar_keys_is_not_an_export():
    assert (
        find_record_text({"type": "review", "actor": "ann", "object": "tv", "content": "a"}) == "a"
    )
