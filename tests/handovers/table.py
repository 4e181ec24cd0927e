"""Every way in which a call can change hands. Each script is played through Callwheel and through Queue()."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from callwheel.lab import transfers

CALL_BEGUN, HANDS_CHANGED = "the first call has begun", "the call has changed hands"
"""The cues at which the router may stop or start."""


async def first_talk(scene, optimised=None, withheld=False):
    """`optimised` says whose side of the call has a Local channel, which Asterisk then optimises away."""
    await scene.call(through_local=optimised == "customer", withheld=withheld)
    await scene.ringing(scene.first)
    await scene.cue(CALL_BEGUN)
    talk = await scene.answer(scene.first)
    if optimised:
        await scene.optimise(talk, scene.first.number if optimised == "customer" else scene.phones.accounts[talk.agent])
    return talk


async def finish_second_call(scene, then, busy=(), talk=None):
    await scene.pause()
    await scene.cue(HANDS_CHANGED)
    if then == "customer gives up":
        await scene.give_up(scene.second)
    for call in busy:
        await call.hang_up()
    if then == "ring refused":
        await scene.refuse(scene.second)
    if then != "customer gives up":
        talk = talk or await scene.answer(scene.second)
        await scene.hang_up(scene.second, talk, "agent" if then == "agent hangs up" else "customer")


async def blind(scene, by, stage, then="customer hangs up", **first):
    """`by` is the phone, the keys, or a redirect over AMI. `stage` is what the customer then meets."""
    talk = await first_talk(scene, **first)
    busy = await scene.occupy(scene.second) if stage == "waiting" else ()

    async def transfer():
        if by == "redirect":
            await transfers.redirect(scene.pbx, scene.customer, scene.second.number)
            await scene.until(lambda: talk.ended, "the first talk to end")
        else:
            await (transfers.blind if by == "phone" else transfers.blind_by_keys)(talk, scene.second.number)

    await scene.enter(scene.second, transfer)
    scene.first.visit.ended = scene.second.visit.arrived
    scene.first.visit.ending = "COMPLETECALLER" if by == "redirect" else "BLINDTRANSFER"
    await finish_second_call(scene, then, busy)


async def attended(scene, by, stage, then="customer hangs up", optimise_second=False, **first):
    """`stage` is how far the agent's second call has got when the agent completes the transfer."""
    talk = await first_talk(scene, **first)
    scene.first.visit.ending = "ATTENDEDTRANSFER"
    scene.first.visit.ended = await consult_and_complete(scene, talk, by, stage, then, optimise_second)


async def consult_and_complete(scene, talk, by, stage, then, optimise_second=False):
    """Returns the moment at which the transfer was completed."""
    busy = await scene.occupy(scene.second) if stage == "waiting" else ()

    async def consult():
        return (transfers.consult if by == "phone" else transfers.consult_by_keys)(talk, scene.second.number)

    consultation, second_talk = await scene.enter(scene.second, consult), None
    if stage == "talking":
        second_talk = await scene.answer(scene.second)
    else:
        if stage == "ringing":
            await scene.ringing(scene.second)
        await scene.pause()
    async with scene.moment() as completion:
        if by == "phone":
            await transfers.complete(talk, consultation)
        else:
            await talk.hang_up()
            await scene.until_pbx_says("HangupRequest", talk)
    if optimise_second and scene.system == "callwheel":  # With Queue(), Asterisk keeps this Local channel.
        await scene.optimise(second_talk, scene.second.number)
    await finish_second_call(scene, then, busy, second_talk)
    return completion


async def from_reception(scene, by, stage, withheld=False):
    """The customer dials somebody's own extension, and is put through to a queue."""
    receptionist = scene.first.agents[0]
    number = "8" + scene.phones.accounts[receptionist]
    scene.customer = scene.phones.dial(number, scene.customer_number, withheld=withheld)
    talk = await scene.ringing(scene.first)
    talk.act("answer")
    await scene.until(lambda: talk.answered and scene.customer.answered, "the receptionist to answer")
    await scene.cue(CALL_BEGUN)
    await scene.pause()
    await consult_and_complete(scene, talk, by, stage, "customer hangs up")


async def to_a_colleague(scene, stage, **first):
    """An attended transfer to somebody's own extension, which is no queue."""
    talk = await first_talk(scene, **first)
    consultation = transfers.consult(talk, "8" + scene.phones.accounts[scene.second.agents[0]])
    ring = await scene.ringing(scene.second)
    if stage == "talking":
        ring.act("answer")
        await scene.until(lambda: consultation.answered, "the colleague to answer")
    await scene.pause()
    async with scene.moment() as scene.first.visit.ended:
        await transfers.complete(talk, consultation)
    scene.first.visit.ending = "ATTENDEDTRANSFER"
    await scene.pause()
    await scene.cue(HANDS_CHANGED)
    if stage == "ringing":
        ring.act("answer")
    await scene.pause()
    assert not scene.customer.ended, "the customer was cut off"
    await scene.customer.hang_up()


async def consultation_only(scene):
    """The agent asks a colleague, and goes back to the customer. Nothing changes hands."""
    talk = await first_talk(scene)

    async def consult():
        return transfers.consult(talk, scene.second.number)

    consultation = await scene.enter(scene.second, consult)
    second_talk = await scene.answer(scene.second)
    async with scene.moment() as scene.second.visit.ended:
        await consultation.hang_up()
        await scene.until(lambda: second_talk.ended, "the consultation to end")
    scene.second.visit.ending, scene.second.caller = "COMPLETECALLER", scene.phones.accounts[talk.agent]
    await scene.pause()
    await scene.cue(HANDS_CHANGED)
    await scene.hang_up(scene.first, talk, "customer")


async def pickup(scene, ended_by, through_local=False):
    await scene.call(through_local)
    ring, visit = await scene.ringing(scene.first), scene.first.visit
    await scene.cue(CALL_BEGUN)
    await scene.pause()
    async with scene.moment() as visit.answered:
        talk = await transfers.pick_up(scene.phones, ring.agent, scene.second.agents[0])
        await scene.until_pbx_says("BridgeEnter", talk)
    visit.result = "answered"
    await scene.pause()
    if through_local:
        await scene.optimise(talk, scene.first.number)
    await scene.cue(HANDS_CHANGED)
    await scene.hang_up(scene.first, talk, ended_by)


async def parking(scene, by):
    talk = await first_talk(scene)
    async with scene.moment() as scene.first.visit.ended:
        await (transfers.park if by == "phone" else transfers.park_by_keys)(talk)
    scene.first.visit.ending = "BLINDTRANSFER" if by == "phone" else "COMPLETECALLER"
    await scene.pause()
    await scene.cue(HANDS_CHANGED)
    await transfers.unpark(scene.pbx, scene.customer, scene.second.agents[0])
    await scene.pause()
    await scene.customer.hang_up()


async def redirect_unanswered(scene, stage, to="a queue"):
    """An operator's panel takes the customer out of the first queue before anybody has answered."""
    busy = await scene.occupy(scene.first) if stage == "waiting" else ()
    await scene.call()
    if stage == "ringing":
        await scene.ringing(scene.first)
    await scene.pause()
    await scene.cue(CALL_BEGUN)
    visit = scene.first.visit
    visit.result, visit.ending = "abandoned", "ABANDON"
    if to == "a queue":
        await scene.enter(scene.second, partial(transfers.redirect, scene.pbx, scene.customer, scene.second.number))
        visit.ended = scene.second.visit.arrived
        await finish_second_call(scene, "customer hangs up")
    else:
        async with scene.moment() as visit.ended:
            await transfers.redirect(scene.pbx, scene.customer, "outside")
        await scene.pause()
        await scene.cue(HANDS_CHANGED)
        await scene.pause()
        await scene.customer.hang_up()
    for call in busy:
        await call.hang_up()


async def optimised_talk(scene, optimised, ended_by):
    talk = await first_talk(scene, optimised)
    await scene.cue(HANDS_CHANGED)
    await scene.hang_up(scene.first, talk, ended_by)


@dataclass
class Row:
    script: Callable
    options: Mapping[str, object]
    queue_is_wrong: Mapping[str, str] = field(default_factory=dict)
    """Where Queue() itself disagrees with the phones, such as "first.ending", and what it says."""

    @property
    def unknown_with_no_router(self):
        """The facts of the first call that only AMI's events tell, and that the dialplan therefore cannot note."""
        if self.options.get("to") == "elsewhere":
            return {"result", "ended"}
        return (
            {"ending"} if (self.script, self.options.get("by")) in {(attended, "keys"), (parking, "phone")} else set()
        )

    @property
    def name(self):
        words = (key if value is True else f"{key} {value}" for key, value in self.options.items())
        return ", ".join([self.script.__name__, *words]).replace("_", " ")


HANG_UP_COMES_FIRST = {"first.ending": "a hang-up that goes with the transfer is sometimes taken for the talk's end"}


def row(script, queue_is_wrong=None, **options):
    in_any_attended_transfer = HANG_UP_COMES_FIRST if script in (attended, to_a_colleague) else {}
    return Row(script, options, in_any_attended_transfer | (queue_is_wrong or {}))


RUNS_ON = {"first.ended": "the talk is counted until the customer hangs up, long after the agent has gone"}
ENDS_AT_TRANSFER = {
    "second.ended": "the second agent's talk ends at the transfer",
    "second.ending": "the transfer counts as the caller's hang-up",
}
CREDITS_WRONG_AGENT = {"first.agent": "the agent whose phone rang is credited with the talk"}

TABLE = [
    row(blind, by="phone", stage="ringing"),
    row(blind, by="phone", stage="waiting", then="agent hangs up"),
    row(blind, by="phone", stage="waiting", then="customer gives up"),
    row(blind, by="keys", stage="ringing", then="agent hangs up"),
    row(blind, by="keys", stage="waiting"),
    row(blind, RUNS_ON, by="redirect", stage="ringing"),
    row(blind, by="phone", stage="ringing", optimised="customer"),
    row(blind, by="phone", stage="ringing", optimised="agent"),
    row(attended, by="phone", stage="waiting", withheld=True),
    row(attended, by="phone", stage="waiting", then="customer gives up"),
    row(attended, by="phone", stage="ringing"),
    row(attended, by="phone", stage="ringing", then="agent hangs up", withheld=True),
    row(attended, by="phone", stage="ringing", then="customer gives up"),
    row(attended, by="phone", stage="ringing", then="ring refused"),
    row(attended, ENDS_AT_TRANSFER, by="phone", stage="talking"),
    row(attended, ENDS_AT_TRANSFER, by="phone", stage="talking", then="agent hangs up"),
    row(attended, by="phone", stage="ringing", optimised="customer"),
    row(attended, by="phone", stage="ringing", optimised="agent"),
    row(attended, by="keys", stage="waiting"),
    row(attended, by="keys", stage="waiting", then="customer gives up"),
    row(attended, by="keys", stage="ringing", then="agent hangs up"),
    row(attended, by="keys", stage="talking"),
    row(attended, by="keys", stage="talking", optimise_second=True),
    row(from_reception, by="phone", stage="ringing"),
    row(from_reception, ENDS_AT_TRANSFER, by="phone", stage="talking", withheld=True),
    row(from_reception, by="keys", stage="waiting"),
    row(to_a_colleague, stage="ringing"),
    row(to_a_colleague, stage="talking", optimised="agent"),
    row(consultation_only),
    row(pickup, CREDITS_WRONG_AGENT, ended_by="customer"),
    row(pickup, CREDITS_WRONG_AGENT, ended_by="agent", through_local=True),
    row(parking, by="phone"),
    row(parking, RUNS_ON, by="keys"),
    row(redirect_unanswered, stage="waiting"),
    row(redirect_unanswered, stage="ringing"),
    row(redirect_unanswered, stage="waiting", to="elsewhere"),
    row(redirect_unanswered, stage="ringing", to="elsewhere"),
    row(optimised_talk, optimised="customer", ended_by="customer"),
    row(optimised_talk, optimised="customer", ended_by="agent"),
    row(optimised_talk, optimised="agent", ended_by="customer"),
]
