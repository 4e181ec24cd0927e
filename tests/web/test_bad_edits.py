"""What the person who saves is told when the edit, or the file on disk, is wrong."""

import pickle

import pytest

from callwheel import config
from callwheel.config.mistakes import Mistake
from callwheel.problem import Problem
from tests.web.centre import Centre
from tests.web.test_teams import SITE, THEIRS


@pytest.fixture
async def centre(tmp_path, request):
    centre = Centre.for_test(tmp_path, request)
    await centre.start(SITE)
    await centre.add_user("lead", "supervisor", ["ours"])
    yield centre
    await centre.stop()


async def test_a_file_that_is_one_value_or_a_list_is_refused_and_left_as_it_is(centre):
    for text in ("zzword\n", "- zzone\n- zztwo\n"):
        centre.file.write_text(text)
        with pytest.raises(Problem, match="must have keys and values"):
            await centre.do("unloaded_changes")
        for user, name in (("lead", "a"), (None, "newcomer")):
            with pytest.raises(Problem, match=r"must have keys and values.*nothing was saved") as refusal:
                await centre.edit(user, "agents", name, name="Desk")
            assert not THEIRS.search(str(refusal.value))
        assert (centre.file.read_text(), centre.parts.site.names["a"]) == (text, "")


async def test_a_supervisor_is_not_shown_a_mistake_whose_words_are_not_known_to_be_safe(centre, monkeypatch):
    for where in (("groups", "ours", "agents"), ("groups", "zzteam"), ("agents",), ()):
        monkeypatch.setattr(config, "crosscheck", lambda _, where=where: [Mistake(where, "try zzone instead")])
        with pytest.raises(Problem, match="ask an admin") as refusal:
            await centre.edit("lead", "groups", "ours", ring="9s")
        assert not THEIRS.search(str(refusal.value))
    with pytest.raises(Problem, match="try zzone instead"):
        await centre.edit(None, "groups", "ours", ring="9s")


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"skills": {"zskill": 1}}, r"^flows\.main\.skills: no agent has the skill zskill$"),
        ({"hours": "zhours"}, r"^flows\.main\.hours: there is no schedule zhours .*; choose from office$"),
        ({"ring": "soon"}, r"^flows\.main\.ring: (?!.*ask an admin)"),
        ({"distribution": "custom"}, r"^flows\.main\.groups: a custom distribution needs each group's share"),
    ],
)
async def test_a_supervisor_is_told_what_is_wrong_in_their_own_entry(centre, changes, told):
    with pytest.raises(Problem, match=told):
        await centre.edit("lead", "flows", "main", **changes)


def test_the_mistakes_survive_the_way_back_from_a_worker_process(tmp_path):
    with pytest.raises(Problem) as refusal:
        config.load(tmp_path / "callwheel.yaml", b"agents: {a: {ring: soon}}")
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert copy.mistakes
    assert (str(copy), copy.mistakes) == (str(refusal.value), refusal.value.mistakes)
