# With no mark, the lowest number rings.
site: sites/four-agents.yaml
steps:
  - alice dials 02079460001
  - expect a to ring
  - expect the mark at a
