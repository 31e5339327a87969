import datetime
import io

import openpyxl
import pyarrow.parquet as pq
import pytest

from iest_plugin.common.errors import InputError
from tests.formats.helpers import convert_table, create_zip, read_records, read_texts

TRANSITIONAL = (
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
)
STRICT = (
    "http://purl.oclc.org/ooxml/spreadsheetml/main",
    "http://purl.oclc.org/ooxml/officeDocument/relationships",
)
HEADER = '<row><c t="inlineStr"><is><t>text</t></is></c><c t="str"><v>value</v></c></row>'
STYLES = (
    '<fills><fill/></fills><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts><cellXfs>'
    '<xf/><xf numFmtId="14"/><xf numFmtId="164" unknown="1"/><xf numFmtId="22"/></cellXfs>'
)


def create_workbook(rows, strings="<si><t>a</t></si>", namespaces=TRANSITIONAL, properties=""):
    main, links = namespaces

    def format_links(**targets):
        items = (
            f'<Relationship Id="{k}" Type="{links}/{k}" Target="{v}"/>' for k, v in targets.items()
        )
        return f"<Relationships>{''.join(items)}</Relationships>"

    return create_zip(
        {
            "_rels/.rels": format_links(officeDocument="xl/book.xml"),
            "xl/_rels/book.xml.rels": format_links(
                worksheet="/xl/sheet.xml", styles="styles.xml", sharedStrings="strings.xml"
            ),
            "xl/book.xml": f'<workbook xmlns="{main}" xmlns:r="{links}">{properties}<sheets>'
            '<sheet name="posts" r:id="worksheet"/></sheets></workbook>',
            "xl/sheet.xml": f'<worksheet xmlns="{main}"><sheetData>{HEADER}{rows}'
            "</sheetData></worksheet>",
            "xl/styles.xml": f'<styleSheet xmlns="{main}">{STYLES}</styleSheet>',
            "xl/strings.xml": f'<sst xmlns="{main}">{strings}</sst>',
        }
    )


def format_row(cell=""):
    return f'<row><c t="s"><v>0</v></c>{cell}</row>'


@pytest.mark.parametrize("namespaces", [TRANSITIONAL, STRICT])
@pytest.mark.parametrize(
    "cell, expected",
    [
        ("<c><v>0.30000000000000004</v></c>", 0.1 + 0.2),
        ('<c s="99"><v>7</v></c>', 7),
        ('<c s="2"><v>7</v></c>', "007"),
        ('<c s="1"><v>43832</v></c>', datetime.date(2020, 1, 2)),
        ('<c s="3"><v>43832.5</v></c>', datetime.datetime(2020, 1, 2, 12)),
        ('<c s="1"><v>1e20</v></c>', 1e20),
        ('<c t="d"><v>2020-01-02T12:00:00</v></c>', datetime.datetime(2020, 1, 2, 12)),
        ('<c t="b"><v>1</v></c>', True),
        ("<c><f>1+1</f><v>2</v></c>", 2),
        ('<c t="str"><f>""</f><v></v></c>', None),
        ('<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!"),
        ('<c t="e"><f>-so sad</f><v>#NAME?</v></c>', "=-so sad"),
    ],
)
def test_cell_value(write_file, namespaces, cell, expected):
    path = write_file("a.xlsx", create_workbook(format_row(cell), namespaces=namespaces))
    assert read_records(path) == [{"text": "a", "value": expected}]


@pytest.mark.parametrize(
    "item, expected",
    [
        ("<t>so _xD83D__xDE00_</t>", "so 😀"),
        ("<t>_x005F_x0041_</t>", "_x0041_"),
        ("<r><rPr/><t>so </t></r><r><t>sad</t></r><rPh><t>phonetic</t></rPh>", "so sad"),
    ],
)
def test_shared_string(write_file, item, expected):
    path = write_file("a.xlsx", create_workbook(format_row(), f"<si>{item}</si>"))
    assert read_texts(path) == [expected]


def test_1904_date_system(write_file):
    row = format_row('<c s="1"><v>1</v></c>')
    path = write_file("a.xlsx", create_workbook(row, properties='<workbookPr date1904="1"/>'))
    assert read_records(path)[0]["value"] == datetime.date(1904, 1, 2)


def test_distant_empty_cell_is_ignored(write_file):
    rows = format_row() + '<row r="1048576"><c r="XFD1048576" s="1"/></row>'
    assert read_texts(write_file("a.xlsx", create_workbook(rows))) == ["a"]


@pytest.mark.parametrize(
    "rows", ['<row><c t="s"><v>5</v></c></row>', "<row><c><v>x</v></c></row>", "<row>"]
)
def test_corrupt_sheet_is_reported(write_file, rows):
    with pytest.raises(InputError, match="a.xlsx is not a complete xlsx workbook"):
        read_texts(write_file("a.xlsx", create_workbook(rows)))


def test_dates_and_floats_keep_their_types_and_digits(tmp_path):
    row = {
        "text": "a",
        "day": datetime.date(2020, 1, 2),
        "moment": datetime.datetime(2020, 1, 2, 3, 4, 5),
        "time": datetime.time(3, 4),
        "x": 0.25,
    }
    workbook = openpyxl.Workbook()
    workbook.active.append(list(row))
    workbook.active.append(list(row.values()))
    workbook.save(tmp_path / "a.xlsx")
    expected = [row | {"emotion": "joy"}]
    output = convert_table(tmp_path / "a.xlsx", "parquet")
    assert pq.read_table(io.BytesIO(output)).to_pylist() == expected
    (tmp_path / "b.xlsx").write_bytes(convert_table(tmp_path / "a.xlsx", "xlsx"))
    assert read_records(tmp_path / "b.xlsx") == expected


def test_unnamed_column_with_a_late_value_is_kept(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["text"], *[["a"]] * 100, ["b", None, "note"]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert read_records(tmp_path / "a.xlsx")[-1] == {"text": "b", "": "note"}
