import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.formats import lines
from iest_plugin.formats.tables import MissingTextColumnError, json_values, open_table
from iest_plugin.formats.tables.json_values import MAX_DEPTH, MAX_RECORD_CHARACTERS
from iest_plugin.formats.tables.records import find_record_text
from tests.formats.helpers import convert_table, format_json_lines, read_records, read_texts

texts = st.text('a ,]}["\\\n😀', max_size=30)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda children: st.lists(children, max_size=2) | st.dictionaries(texts, children, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    records=st.lists(
        st.fixed_dictionaries({"text": texts, "value": values}), min_size=1, max_size=4
    ),
    indent=st.sampled_from([None, 1]),
    ensure_ascii=st.booleans(),
    is_array=st.booleans(),
    block_bytes=st.integers(1, 40),
)
def test_records_are_parsed_across_any_block_boundary(
    tmp_path_factory, records, indent, ensure_ascii, is_array, block_bytes
):
    path = tmp_path_factory.getbasetemp() / "generated.json"
    documents = [records] if is_array else records
    content = "\n".join(json.dumps(d, indent=indent, ensure_ascii=ensure_ascii) for d in documents)
    path.write_bytes(content.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_BLOCK_BYTES", block_bytes)
        patch.setattr(json_values, "_BATCH_CHARACTERS", block_bytes)
        assert read_records(path) == records
        output = convert_table(path, "jsonl").splitlines()
    assert list(map(json.loads, output)) == [r | {"emotion": r["text"] and "joy"} for r in records]


@pytest.mark.parametrize("template", ["[{}]", "{}\n", "[\n{}\n];"])
def test_lenient_values_are_read_and_written_as_strict_json(write_file, template):
    record = '{"text": "\\ude00 \\ud83d\\u0041\tb", "n": NaN, "big": 1e999}'
    path = write_file("a.json", template.format(record))
    assert read_texts(path) == ["\ude00 \ud83dA\tb"]
    output = json.loads(convert_table(path, "jsonl"), parse_constant=pytest.fail)
    assert (output["text"], output["n"]) == ("\ude00 \ud83dA\tb", None)


def test_array_record_is_written_verbatim_on_one_line(write_file):
    path = write_file("a.json", '[{\n "text": "caf\\u00e9",\n "n": 1.10\n}]')
    assert convert_table(path, "jsonl") == b'{"text": "caf\\u00e9", "n": 1.10, "emotion": "joy"}\n'


@pytest.mark.parametrize(
    "content, expected",
    [
        ('["a", null, "b"]', ["a", None, "b"]),
        ('"a"\n"b"\n', ["a", "b"]),
        ("[]", []),
        ('[{"text": "a"}]\n[{"text": "b"}]\n', ["a", "b"]),
        ('{"text": 1.10}', ["1.10"]),
        ('{"tweets": ["a", "b"]}', ["a", "b"]),
        ('{"data": [{"text": "a"}]}\n{"data": []}\n', ["a"]),
        ('{"text": "a", "posts": [{"text": "b"}]}', ["a"]),
        ('{"tweet": {"Content": "a"}}', ["a"]),
        ('{"text": "a", "data": {"text": "b"}}', ["a"]),
    ],
)
def test_document_shapes(write_file, content, expected):
    assert read_texts(write_file("a.json", content)) == expected


@pytest.mark.parametrize(
    "record, path, expected",
    [
        ({"a": {"b": "x"}}, "a.b", ["x"]),
        ({"a.b": "literal", "a": {"b": "x"}}, "a.b", ["literal"]),
        ({"a": [{"b": "x"}, {"b": "y"}]}, "a.1.b", ["y"]),
        ({"a": [{"b": "x"}, {"b": "y"}]}, "a.b", ["x", "y"]),
        ({"a": {"b": [{"c": {"d": "x"}}]}}, "a.b.c.d", ["x"]),
        ({"data": [{"body": "x"}]}, "body", ["x"]),
    ],
)
def test_dotted_path(write_file, record, path, expected):
    assert read_texts(write_file("a.json", json.dumps(record)), text_column=path) == expected


def test_missing_text_error_suggests_paths(write_file):
    path = write_file("a.json", json.dumps({"messages": [{"id": "1", "body": "so sad"}]}))
    with pytest.raises(MissingTextColumnError, match="dotted path: 'messages.body'"):
        read_texts(path)


def test_record_lookup_uses_the_column_names():
    assert find_record_text({"id": 1, "Full Text": "a"}) == "a"
    assert find_record_text({"data": {"text": "a"}}) == "a"
    with pytest.raises(MissingTextColumnError, match="the keys are 'body'"):
        find_record_text({"body": "a"})


def test_array_rows_have_their_lines(write_file):
    with open_table(write_file("a.json", json.dumps([{"text": "a"}] * 2, indent=1))) as table:
        assert [row.line for row in table.iter_rows()] == [2, 5]


@pytest.mark.parametrize(
    "content, message",
    [
        ('[\n{"text": "a"},\n{"text": "b"}\n', "line 4: .*the file is truncated"),
        ('[\n{"text": "a"},\n{"text": "b', "line 3: .*Unterminated string"),
        ('[\n{"text": "a"}\n{"text": "b"}]', "line 3: .*Expecting ','"),
        ('[{"text": "a"},\n{"text":\n oops}]', "line 3: this is not JSON"),
        ('[{"text": "a"},\n 5]', "line 2: found 5; expected a string or an object"),
        ('[["a", "b"]]', 'line 1: found \\["a", "b"\\]'),
        ('["1", "a"]\n["2", "b"]', "line 2: .*several arrays"),
        ('{"text": {"0": "a"}}', "line 1: 'text' contains a list or an object"),
        ('{"text": "a", "n": 1' + "0" * 5000 + "}", "line 1: this is not JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_error_names_line_and_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_texts(write_file("a.json", content))


@pytest.mark.parametrize("template", ['{{"text": "a"}}\n{}', '[{{"text": "a"}},\n{}]'])
def test_depth_limit(write_file, template):
    def write_nested(depth):
        record = '{"text": "b", "n": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
        return write_file("a.json", template.format(record))

    assert convert_table(write_nested(MAX_DEPTH), "csv").count(b"joy") == 2
    for depth in (MAX_DEPTH + 1, 1_000_000):
        with pytest.raises(InputError, match="line 2: .*limit of 256 levels"):
            read_texts(write_nested(depth))


@pytest.mark.parametrize("template", ['{{"text": "a"}}\n{}', '[{{"text": "a"}},\n{}]', "\n{}"])
def test_record_size_limit(write_file, template):
    record = json.dumps({"text": "b", "padding": "x" * MAX_RECORD_CHARACTERS})
    with pytest.raises(InputError, match="line 2: .*limit of 10,000,000 characters"):
        read_texts(write_file("a.json", template.format(record)))


def test_document_larger_than_the_record_limit_is_streamed(write_file, monkeypatch):
    monkeypatch.setattr(json_values, "MAX_RECORD_CHARACTERS", 200)
    items = [{"text": str(index)} for index in range(100)]
    expected = [item["text"] for item in items]
    document = {"@context": ["x"], "orderedItems": items, "totalItems": 100}
    assert read_texts(write_file("a.json", json.dumps(document, indent=1))) == expected
    nested_path = write_file("b.json", json.dumps({"a": {"b": items}}, indent=1))
    assert read_texts(nested_path, text_column="a.b.text") == expected
    with pytest.raises(InputError, match="limit of 200"):
        read_texts(write_file("c.json", json.dumps({"data": items, "includes": {}}, indent=1)))


def test_chunks_are_bounded_by_size(write_file):
    path = write_file("a.jsonl", format_json_lines(*[{"text": "a", "x": "x" * 50_000}] * 100))
    with open_table(path) as table:
        sizes = list(map(len, table.iter_chunks()))
    assert sum(sizes) == 100 and max(sizes) < 50
