"""The call centre that the storms are run on."""

AGENTS = [f"agent{number}" for number in range(16)]
"""Those who take the main stream of calls."""
SWITCHED = AGENTS[:3]
SILENT = AGENTS[3]
"""Never answers."""
BEHIND_LOCAL, BEHIND_TRUNK = AGENTS[4:6]

# The lab puts phones on a cluster's two PBXs by turns, so the first and last of these are on the same one.
AWAY, CALLS_BACK, COLLEAGUE = "away", "calls_back", "colleague"
"""A colleague, who is in no flow, picks up the rings of the agent who is away, and takes parked calls."""
PHONES = [*AGENTS, AWAY, CALLS_BACK, COLLEAGUE]

MAIN_FLOWS = ("one", "two", "all")
FLOWS = {
    "one": {"groups": ["A", "B"], "ring": "1s", "cooldown": "1s", "sticky": "20s"},
    "two": {"groups": ["B", "A"], "ring": "1s", "distribution": "fair", "places": 60},
    "all": {"groups": ["C", "A"], "ring": "1s"},
    "pickup": {"groups": [AWAY], "ring": "60s"},
    "callback": {"groups": [CALLS_BACK], "callback": {"route": "PJSIP/{number}@trunk", "per_flow": 1000}},
}
NUMBERS = {flow: f"0207946000{index}" for index, flow in enumerate(FLOWS)}
SHORT_NUMBERS = {flow: f"7{index}" for index, flow in enumerate(FLOWS)}
"""Every call is dialled by these, since each key of a transfer takes time."""

PLAIN_AGENTS = {name: {"number": 101 + index, "name": name} for index, name in enumerate(PHONES)}
SITE = {
    "country": "GB",
    "retention": "90d",
    "agents": PLAIN_AGENTS
    | {BEHIND_LOCAL: PLAIN_AGENTS[BEHIND_LOCAL] | {"dial": "Local/105@agents/n", "state": "hint:105@phones"}}
    | {BEHIND_TRUNK: PLAIN_AGENTS[BEHIND_TRUNK] | {"dial": "PJSIP/106@trunk", "confirm": False}},
    "groups": {
        "A": {"agents": AGENTS[:10]},
        "B": {"agents": AGENTS[7:], "strategy": "in_order"},
        "C": {"agents": [AGENTS[2], BEHIND_TRUNK, AGENTS[6], AGENTS[14], AGENTS[15]], "strategy": "ring_all"},
        AWAY: {"agents": [AWAY]},
        CALLS_BACK: {"agents": [CALLS_BACK]},
    },
    "flows": {name: flow | {"numbers": [NUMBERS[name]], "dial_options": "tk"} for name, flow in FLOWS.items()},
}

DIALPLAN = """
[from-trunk](+)
exten => _7X,1,Set(__TRANSFER_CONTEXT=phones)
 same => n,UserEvent(entering)
 same => n,Goto(0207946000${EXTEN:1},1)
exten => park,1,Park(,s)
"""
