# The mark holds while its agent is busy.
site: sites/four-agents.yaml
steps:
  - 2 short calls to 02079460001
  - expect a, b to ring
  - expect the mark at b
  - b is busy
  - alice dials 02079460001
  - expect c to ring
  - expect the mark at c
