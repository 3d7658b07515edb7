# Frameworks with nothing to run have the lowest share, so they are asked first. The one agent is
# offered once a second, and their 5 s filters run out before the turn reaches the framework that
# has work. The variants are three cures:
#
#   suppress      the idle ones are not asked, and the job starts at once.
#   long filters  each is asked once, and the job gets the 11th offer.
#   quota         the guarantee is served before anyone's share counts.
until: 5m

cluster:
  - {name: node, resources: {cpus: 4, mem: 4GB}}

roles:
  - {name: busy}

frameworks:
  - {name: busy, role: busy}
  - {name: idle, count: 10, suppress: false}

workload:
  jobs:
    - {id: service, framework: busy, duration: forever, resources: {cpus: 1}}
    - {id: batch, framework: busy, submit: 1s, duration: 10s, resources: {cpus: 1}}

expect:
  # It wins the tie at time 0 by its name, and never gets another offer.
  offers_made@framework:busy: 1
  jobs_finished: 0

compare:
  variants:
    - {name: starved}
    - {name: suppress, set: {frameworks.idle.suppress: true}}
    - {name: long filters, set: {frameworks.idle.refuse: 2m}}
    - {name: quota, set: {roles.busy.guarantee: {cpus: 2}}}
  metrics: [jobs_finished, mean_wait]
