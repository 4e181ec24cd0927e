"""`next` names whom the following call rings, and in what order."""

from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st

from engine.claims import Claim, Origin
from engine.foresight import foresee
from engine.plan import GroupPlan, MemberPlan
from engine.strategies import STRATEGIES
from tests.rules.office import Office, agent, flow, plan

AGENTS = "abcde"
names, callers = st.sampled_from(AGENTS), st.sampled_from([None, "1", "2"])


@st.composite
def plans(draw):
    members = {"a": MemberPlan(weight=3), "e": MemberPlan(tier=2)}
    groups = {
        name: GroupPlan(
            name,
            tuple(draw(st.lists(names, min_size=1, unique=True))),
            draw(st.sampled_from(list(STRATEGIES))),
            members=members,
            tiers={1: 0, 2: 30},
        )
        for name in "AB"
    }
    split = draw(st.sampled_from([{}, {"shares": [70, 30]}, {"places": 2}, {"waiting": 0}]))
    main = flow(["A", "B"], sticky=draw(st.sampled_from([0, 999])), cooldown=draw(st.sampled_from([0, 5])), **split)
    return plan(groups, main, agents=[agent(name, wrapup=4 * (name == "b")) for name in AGENTS])


steps = st.one_of(
    st.tuples(st.sampled_from(["busy", "idle", "on", "off"]), names),
    st.tuples(st.just("wait"), st.sampled_from([1, 7, 3600])),
    st.tuples(st.sampled_from(["talk", "miss", "stay"]), callers),
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(plans(), st.lists(steps, min_size=8, max_size=25))
def test_each_call_does_what_was_foretold_just_before_it(site, script):
    office = Office(site)
    for verb, argument in script:
        if hasattr(office, verb):
            getattr(office, verb)(argument)
            continue
        rings, end = foresee(deepcopy(office.engine), Claim("", Origin("main", argument)), office.now)
        order = ["".join(sorted(offer.agent for offer in ring.offers)) for ring in rings]
        call = office.call(caller=argument)
        assert call.now == (order[0] if order else getattr(end, "result", "waits"))
        if order and verb == "talk":
            call.talk()
        elif order and verb == "miss":
            assert [call.miss().now for _ in order[1:]] == order[1:]
            call.hang_up()
