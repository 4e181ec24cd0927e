# The ring wraps round, past an agent who is busy.
site: sites/four-agents.yaml
steps:
  - 4 short calls to 02079460001
  - expect a, b, c, d to ring
  - expect the mark at d
  - a is busy
  - alice dials 02079460001
  - expect b to ring
  - expect the mark at b
