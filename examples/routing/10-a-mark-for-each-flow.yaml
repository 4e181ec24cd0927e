# A group in two flows has two marks.
site: sites/four-agents.yaml
steps:
  - 3 short calls to 02079460001
  - expect a, b, c to ring
  - expect the mark at c
  - alice dials 02079460002
  - bob dials 02079460001
  - expect a, d to ring
  - expect the mark at d in one
  - expect the mark at a in two
