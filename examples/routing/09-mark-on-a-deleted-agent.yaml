# The mark is a position, and outlasts its agent.
site: sites/four-agents.yaml
steps:
  - 2 short calls to 02079460001
  - expect a, b to ring
  - expect the mark at b
  - b is deleted
  - alice dials 02079460001
  - expect c to ring
  - expect the mark at c
