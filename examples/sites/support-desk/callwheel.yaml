# Two shifts share two desks. The late shift works past midnight.
timezone: Europe/London
country: GB
desks: [201, 202]
logout: {at: ["03:00"], unreachable: 10m}

pbx:
  main: {secret: "${AMI_SECRET}"}

schedules:
  support:
    weekly: {mon-fri: 07:00-02:00, sat: 09:00-13:00}
    holidays: GB-ENG
    dates: {2030-12-24: 07:00-12:00}
    digit: 1

agents:
  early-1: {number: 11, hotdesk: true}
  early-2: {number: 12, hotdesk: true}
  late-1: {number: 21, hotdesk: true}
  late-2: {number: 22, hotdesk: true}

groups:
  support: {agents: [early-1, early-2, late-1, late-2], supervisors: [early-1, late-1]}

flows:
  support:
    numbers: [{number: 02079460100..02079460199, label: Support}]
    groups: [support]
    hours: support
    then:
      closed: {mailbox: 200@default}
