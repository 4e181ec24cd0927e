"""Edits of the file, and agents from a spreadsheet."""

import csv
import io
import re
from functools import partial
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callwheel.config.document import Document
from callwheel.editing import entries, roster, saving
from callwheel.editing.splicing import splice
from callwheel.problem import Problem
from callwheel.sheets import read_sheet
from tests.program.command import callwheel

SITE = """\
# Our site.
country: GB   # Aligned.
pbx:
  main: {secret: "x # y"}

agents:
  # The front desk.
  a:   {number: 101, name: Café}   # Window.
  b:
    number: 0102  # Keeps its zero.
    # About the name.
    name: 'Two'
groups:
  sales:
    agents:
    - a  # First.
    - agent: b
      tier: 2  # Later.
  support:
    agents: [
      a,  # Lead.
      b,  # Second.
    ]
flows:
  main: {numbers: [02079460000], groups: [sales]}
# The end."""


def data_of(content):
    return Document(Path("site.yaml"), content).data


def comments(content):
    return sorted(re.findall(r"# [A-Z].*\.", content.decode()))


texts = st.sampled_from(["a", "b", "0123", "", "x: y", "# z", "*61", "${A}", "é, [", "- ", "'\""])
values = st.recursive(texts, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3))


def mutated(draw, value):
    how = draw(st.integers(0, 9))
    if how < 3:
        return value
    if how == 3 or isinstance(value, str):
        return draw(values)
    if isinstance(value, list):
        return draw(
            st.permutations([mutated(draw, one) for one in value if draw(st.booleans())] + draw(st.lists(texts)))
        )
    kept = {key: mutated(draw, one) for key, one in value.items() if draw(st.integers(0, 4))}
    return kept | draw(st.dictionaries(texts, values, max_size=2))


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.data(), st.sampled_from(["\n", "\r\n"]))
def test_any_edit_says_what_was_meant_and_keeps_every_comment(data, ending):
    content = SITE.replace("\n", ending).encode()
    old = data_of(content)
    new = old | {part: mutated(data.draw, old[part]) for part in ("agents", "groups", "flows")}
    edited = splice(content, old, new)
    assert data_of(edited) == new
    assert comments(edited) == comments(content)
    assert edited.startswith(content[: content.index(b"agents:")])


@pytest.fixture
def site(tmp_path):
    (path := tmp_path / "callwheel.yaml").write_text(SITE + "\n")
    return path


def test_an_edit_through_a_link_keeps_the_link_and_the_mode_and_touches_one_line(site):
    site.chmod(0o640)
    (link := site.with_name("link.yaml")).symlink_to(site)
    saving.save(link, partial(entries.change, "agents", "b", {"name": "Deux"}))
    assert site.read_text() == SITE.replace("'Two'", "Deux") + "\n"
    assert (link.is_symlink(), site.stat().st_mode & 0o777) == (True, 0o640)


def test_an_edit_that_an_anchor_would_spread_is_refused(site):
    site.write_text(
        text := SITE.replace("  main: {numbers", "  main: &usual {ring: 9s, numbers")
        + "\n  more: {<<: *usual, numbers: []}\n"
    )
    with pytest.raises(Problem, match="anchor"):
        saving.save(site, partial(entries.change, "flows", "main", {"ring": "5s"}))
    assert site.read_text() == text
    flows = saving.save(site, partial(entries.change, "flows", "more", {"ring": "5s"})).plan.flows
    assert (flows["main"].ring, flows["more"].ring) == (9, 5)


def imported(site, content, name="agents.csv"):
    (sheet := site.with_name(name)).write_bytes(content)
    saving.save(site, roster.Import(name, read_sheet(sheet, roster.COLUMNS, "id")))
    return [tuple(row.values()) for row in roster.rows_of(Document(site).data)]


def workbook(*rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet("Agents")
    for row in rows:
        sheet.append(row)
    book.save(content)
    return content.getvalue()


CLEAN = 'id,name,number,groups\nb,Accueil téléphonique,0102,sales\nm,"Mobile, spare",07700900123,"sales, support"\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "Our agents;;;\n\n GROUPS ;Number;Notes;Name;Id\nSales;102;;Accueil téléphonique ;B\n;;;;\n"
        "sales, support;7700900123;x;Mobile, spare; m\n".encode(),
        workbook(
            ["Our agents"],
            [],
            [None, "ID", "Number", "Name", "Groups"],
            [None, "b", 102, "Accueil\xa0téléphonique", "sales"],
            [None, "m", 7700900123.0, "Mobile, spare", "sales;support"],
        ),
    ],
    ids=["clean", "excel", "utf-16", "cp1252", "untidy", "xlsx"],
)
def test_a_sheet_as_people_save_it_gives_the_same_file(site, content):
    assert imported(site, content) == [
        ("a", "Café", "101", "sales, support"),
        ("b", "Accueil téléphonique", "0102", "sales"),
        ("m", "Mobile, spare", "07700900123", "sales, support"),
    ]
    assert comments(site.read_bytes()) == comments(SITE.encode())
    assert "tier: 2" in site.read_text()


@pytest.mark.parametrize("row", ["Total,,203,", "TOTAL:,2,,", "Grand total,,,2", "Sum,2,203,2"])
def test_a_row_of_totals_is_no_agent(site, row):
    assert [agent[0] for agent in imported(site, f"{CLEAN}{row}\n".encode())] == ["a", "b", "m"]


def test_an_agent_may_have_the_id_of_a_total(site):
    assert imported(site, b"id,name,number\nsum,Desk three,103\n")[-1] == ("sum", "Desk three", "103", "")
    assert imported(site, b"id,number\nSum,104\n")[-1] == ("sum", "Desk three", "104", "")


def test_utf8_is_never_taken_for_anything_else(site):
    assert imported(site, "id,name\na,Desk\xa0one\u200b\n".encode())[0][1] == "Desk one"


@pytest.mark.parametrize(
    ("country", "cell", "number"),
    [("GB", "447700900123", "+447700900123"), ("US", "2025550123", "2025550123"), ("GB", "2079460000", "02079460000")],
)
def test_what_a_spreadsheet_dropped_is_read_by_the_country(country, cell, number):
    assert roster.read_number(cell, country, None) == number


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("c,,4.477E+11,", "row 3: the spreadsheet has rounded"),
        ("c,,77009001234567,", "row 3: 77009001234567 is no number of GB"),
        ("c,,104.5,", "row 3: 104.5 is a fraction"),
        ('c,"Open,103,\nd,,104,', "a quote in row 3 is never closed"),
        ("c,,,", "row 3: a new agent needs a number"),
        ("c,,103,sails", "row 3: there is no group sails in the file; did you mean sales"),
        ("OK,,103,", "row 3: ok is in row 2 already"),
        ("c,Desk, three,103,sales", "row 3 has more cells"),
        ("c,,101,", "is the phone of a already"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(site, rows, said):
    with pytest.raises(Problem, match=said):
        imported(site, f"id,name,number,groups\nok,,110,sales\n{rows}\n".encode())
    assert site.read_text() == SITE + "\n"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_has_no_formula_and_comes_back_unchanged(site, name):
    imported(site, b"id,name,number\nc,=1+1,+447700900123\n")
    assert callwheel("agents", "export", name, cwd=site.parent).returncode == 0
    out = site.with_name(name)
    if name.endswith("csv"):
        assert list(csv.reader(out.read_text().splitlines()))[-1] == ["c", "'=1+1", "'+447700900123", ""]
    else:
        assert {cell.data_type for cell in openpyxl.load_workbook(out).active[4][:3]} == {"s"}
    assert "0 added, 0 changed, 3 as they were" in callwheel("agents", "import", name, cwd=site.parent).stdout


def test_a_dry_run_says_what_would_change(site):
    site.with_name("new.csv").write_text("id,number,groups\nc,103,support\nTotal,1,\n")
    done = callwheel("agents", "import", "new.csv", "--dry-run", cwd=site.parent)
    assert done.stdout.startswith("add c: number 103, joins support\n1 added, 0 changed, 0 as they were")
    assert "Ignoring row 3" in done.stderr
    assert site.read_text() == SITE + "\n"
