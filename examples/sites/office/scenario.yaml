site: callwheel.yaml
steps:
  - first dials 02079460000
  - expect first to talk to front
  - second dials 02079460000
  - expect second to talk to sales
  - accounts turns OFF
  - van-1 rejects calls
  - third dials 02079460000
  - expect third to talk to van-2
  - everyone hangs up
  - second dials 02079460000
  - expect second to talk to sales
