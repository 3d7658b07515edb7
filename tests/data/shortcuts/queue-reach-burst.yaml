# Many stages fail, and then more tasks start than are surveyed for. So `small` joins the running
# order unsurveyed, and `big` must still be seen to have room in the limit without `long`.
cluster:
  - {name: n, resources: {cpus: 128}}
  - {name: rare, resources: {cpus: 4}, attributes: {rare: true}}
roles: [{name: limited, limit: {cpus: 100}}]
frameworks: [{name: f, role: limited}, {name: g}]
scheduler: {model: queue, policy: srtf}
workload:
  jobs:
    - {id: hog, framework: g, duration: 100, priority: 2, require: {rare: true}, resources: {cpus: 4}}
    - {id: long, framework: f, duration: 90, resources: {cpus: 50}}
    - {id: wide, framework: f, submit: 1, duration: 10, tasks: 40, resources: {cpus: 1}}
    - {id: small, framework: f, submit: 1, duration: 15, resources: {cpus: 5}}
    - {id: big, framework: f, submit: 1, duration: 20, resources: {cpus: 52}}
  generate:
    - framework: g
      jobs: 10
      interarrival: 0
      priority: 1
      require: {rare: true}
      duration: 20s
      resources: {cpus: {uniform: [3, 4]}}
