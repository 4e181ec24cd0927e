# The next call goes to the agent after the mark.
site: sites/four-agents.yaml
steps:
  - 1 short call to 02079460001
  - expect a to ring
  - expect the mark at a
  - alice dials 02079460001
  - expect b to ring
  - expect the mark at b
