site: callwheel.yaml
steps:
  - it is 2030-12-23 08:00
  - early-1 logs in at 201
  - early-2 logs in at 202
  - first dials 02079460123
  - expect first to talk to early-1
  - first hangs up
  # The late shift takes over, and goes on past midnight.
  - late-1 logs in at 201
  - expect early-1 to be logged_out
  - early-2 logs out
  - it is 2030-12-24 01:30
  - second dials 02079460150
  - expect second to talk to late-1
  - third dials 02079460150
  - expect third to wait
  # Whoever waits at closing time is still served.
  - it is 2030-12-24 02:00
  - fourth dials 02079460150
  - expect fourth to get closed
  - second hangs up
  - expect third to talk to late-1
  # Christmas Day is a Wednesday.
  - it is 2030-12-25 10:00
  - fifth dials 02079460100
  - expect fifth to get closed
