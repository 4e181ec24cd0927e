"""Small files that stand for vast ones. Each is refused in words, under a cap on memory and on processor time."""

import io
import subprocess
import sys
import zipfile

import pytest

from callwheel.config.document import Document
from callwheel.sheets import as_xlsx, read_sheet

HEAD = "pbx: {main: {secret: x}}\ngroups: {}\nflows: {}\n"


def refusal(folder, *words):
    capped = ["prlimit", f"--as={700 << 20}", "--cpu=10", "--core=0", sys.executable, "-m", "callwheel"]
    done = subprocess.run([*capped, *words], cwd=folder, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr, len(done.stderr) < 500_000) == (1, False, True)
    return done.stderr


def nested(levels, width):
    lines = (f"  a{level}: &a{level} [{f'*a{level - 1},' * width}]\n" for level in range(1, levels))
    return f"agents:\n  a0: &a0 [x]\n{''.join(lines)}desks: [*a{levels - 1}, *a{levels - 1}]\n"


def many(pattern, count):
    return "".join(map(pattern.format, range(count)))


YAML = {
    "aliases of aliases": (lambda: nested(9, 9), "past the limit"),
    "a chain of aliases": (lambda: nested(1200, 1), "past the limit"),
    "aliases of a long text": (lambda: f"a: &a {'x' * 9000}\ndesks: [{'*a,' * 200_000}]", "past the limit"),
    "a very long text": (lambda: f"store: {':' * 2_000_000}x", "past the limit of 10,000 characters"),
    "open brackets": (lambda: "agents: " + "[" * 100_000, "past the limit"),
    "closed brackets": (lambda: "agents: " + "[" * 100_000 + "]" * 100_000, "past the limit"),
    "a long bad line": (lambda: "agents: [" + "[]," * 50_000 + "}", "not valid YAML"),
    "merges": (lambda: f"a: &a {{{many('k{}: v,', 30_000)}}}\nb: {{<<: [*a{',{}' * 60_000}]}}", "unknown key"),
    "a long list": (lambda: f"desks: [{many('{},', 60_000)} 1]", "1 is listed twice"),
    "aliases of mistakes": (
        lambda: f"agents:\n  a: &a {{skills: {{{many('k{}: v,', 900)}}}}}\n" + many("  a{}: *a\n", 540),
        "mistakes, with its aliases written out",
    ),
    "unknown keys": (lambda: many("k{}: v\n", 100_000), "more than 1,000 mistakes"),
}


@pytest.mark.parametrize("kind", YAML)
def test_yaml(tmp_path, kind):
    text, said = YAML[kind]
    (tmp_path / "callwheel.yaml").write_text(HEAD + text())
    assert said in refusal(tmp_path, "check")


@pytest.mark.parametrize("line", ["dial_in: [%s]\ngroups: {}", "groups: {g: {agents: [%s]}}"])
def test_a_million_bad_values(tmp_path, line):
    rest = "\npbx: {main: {secret: x}}\nagents: {}\nflows: {}\n"
    (tmp_path / "callwheel.yaml").write_text(line % ("{}," * 990_000) + rest)
    assert "too many mistakes" in refusal(tmp_path, "check")


def test_a_long_chain_of_merges_is_not_taken_for_depth(tmp_path):
    chain = "".join(f"a{n}: &a{n} {{<<: {'[*a%d]' if n % 2 else '*a%d'}, last: {n}}}\n" % (n - 1) for n in range(1, 40))
    document = Document(tmp_path, f"a0: &a0 {{first: 0, last: 0}}\n{chain}".encode())
    assert document.data["a39"] == {"first": "0", "last": "39"}


def workbook(rows, before=""):
    sound = zipfile.ZipFile(io.BytesIO(as_xlsx([{"id": "a", "number": "101"}], ["id", "number"])))
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as changed:
        for name in sound.namelist():
            text = sound.read(name).decode()
            if "</sheetData>" in text:
                text = before + text.replace("</sheetData>", f"{rows}</sheetData>")
            changed.writestr(name, text)
    return content.getvalue()


ENTITIES = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 9))
SHEETS = {
    "a far row": (lambda: workbook('<row r="2000000000"><c><v>1</v></c></row>'), "past row 1,048,576"),
    "a wide row": (lambda: workbook(f"<row>{'<c/>' * 5_000_000}</row>"), "past the limit of cells"),
    "endless rows": (lambda: workbook("<row/>" * 10_000_000), "past the limit of cells"),
    "entities": (lambda: workbook("<row>&e8;</row>", f'<!DOCTYPE x [<!ENTITY e0 "x">{ENTITIES}]>'), "XML entities"),
    "endless lines": (lambda: b"id,number\n" + b"\n" * 15_000_000, "past row 1,048,576"),
}


@pytest.mark.parametrize("kind", SHEETS)
def test_spreadsheets(tmp_path, kind):
    content, said = SHEETS[kind]
    (tmp_path / "callwheel.yaml").write_text(f"{HEAD}agents: {{}}\n")
    (tmp_path / "agents.xlsx").write_bytes(content())
    assert said in refusal(tmp_path, "agents", "import", "agents.xlsx")


def test_an_agent_far_down_a_sheet_is_still_read(tmp_path):
    (tmp_path / "far.xlsx").write_bytes(workbook('<row r="100000"><c><v>7</v></c><c><v>102</v></c></row>'))
    assert read_sheet(tmp_path / "far.xlsx", ["id", "number"], "id")[1] == (100_000, {"id": "7", "number": "102"})


def test_queues_conf(tmp_path):
    for level in range(9):
        (tmp_path / f"{level}.conf").write_text(f"#include {level + 1}.conf\n" * 20 * (level < 8) or "; The end.\n")
    assert "included more than the limit" in refusal(tmp_path, "import-queues", "0.conf")
    (tmp_path / "wide.conf").write_text("[a](!)\n" + "timeout=1\n" * 20_000 + f"[b]({'a,' * 20_000}a)\n")
    assert "templates add more than the limit" in refusal(tmp_path, "import-queues", "wide.conf")
