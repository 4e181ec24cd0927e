# A sticky call does not move the mark.
site: sites/four-agents.yaml
steps:
  - 2 short calls to 02079460001
  - alice dials 02079460001
  - expect a, b, c to ring
  - alice hangs up
  - 1 short call to 02079460001
  - expect d to ring
  - alice dials 02079460001
  - expect c to ring
  - expect the mark at d
  - bob dials 02079460001
  - expect a to ring
  - expect the mark at a
