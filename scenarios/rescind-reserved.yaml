# What an operator's reservation costs the framework that holds an offer (MESOS-2455). Mesos takes
# back the whole offer, with reserved cpus that cannot help the call, even if the call then fails.
#
#   greedy   loses both offers. Each is made again after the 5 s filter: waits of 2 + 5 + 10 s.
#   minimal  loses the first, and leaves the second alone, as that call cannot succeed.
#   trim     takes the one cpu out of the first offer, and delays nothing.
cluster:
  - {name: node, resources: "cpus:2;cpus(web):2;mem:4096"}

frameworks:
  - {name: web, role: web, hold: 10s}

offers: {rescind: greedy}

workload:
  jobs:
    - {framework: web, submit: 0, duration: 5s, resources: {cpus: 2}}
    - {framework: web, submit: 30s, duration: 5s, resources: {cpus: 2}}

events:
  - {at: 2s, do: reserve, agent: node, role: etl, resources: {cpus: 1}}
  # Only one unreserved cpu is left, and web's two do not pass for unreserved ones.
  - {at: 32s, do: reserve, agent: node, role: etl, resources: {cpus: 3}}

expect:
  operations_ok: 1
  operations_conflict: 1
  rescinded_reserved.cpus: 4
  rescinded_unreserved.cpus: 3
  mean_wait@framework:web: 17

compare:
  vary: {offers.rescind: [greedy, minimal, trim]}
  metrics: [rescinded_reserved.cpus, mean_wait@framework:web, operations_conflict]
