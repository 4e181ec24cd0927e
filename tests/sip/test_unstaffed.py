"""`unstaffed_wait` with skills, by SIP calls."""


async def test_a_caller_leaves_when_the_only_agent_with_the_skill_is_off(start):
    site = await start("ab", agents={"a": {"skills": ["spanish"]}}, skills=["spanish"], unstaffed_wait="1s")
    await site.do("a is busy; alice dials; expect alice to wait; a is OFF; expect alice to get unstaffed")
    await site.do("bob dials; expect bob to get unstaffed; expect nobody to ring")
