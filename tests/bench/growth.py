"""The scenarios of `make bench-growth`: pairs, of which the second has ten times the jobs, the agents,
the frameworks or the stages of the first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import workloads

Mapping = dict[str, Any]  # A scenario, or a part of one.


@dataclass
class Pair:
    name: str
    small: Mapping
    large: Mapping
    most: float = 2  # The factor by which the cost of a task may grow.

    def metrics(self) -> tuple[str, ...]:
        """What the cost may be divided by."""
        offers = self.small["scheduler"]["model"] == "offers"
        return ("tasks_started", "offers_made") if offers else ("tasks_started",)


@dataclass
class Setting:
    """What is added to a small cluster that has half as much work again as it can do."""

    name: str
    sections: Mapping
    jobs: Mapping = field(default_factory=dict)  # Keys of the generator.
    many_users: bool = False  # A framework for every ten jobs, and not ten in all.
    quota: bool = False  # Each framework's role has a guarantee and a limit.
    limits: bool = False  # Every other role is limited to less than its share of the work.
    scarce: bool = False  # Half the jobs require a quarter of the agents, and only they pile up.
    most: float = 2  # 3 where docs/performance.md shows that the rule needs more.


GANGS = {"gang": True, "tasks": {"uniform": [1, 8]}}
PRIORITIES = {"priority": {"uniform": [0, 3]}}


def queue(policy: str = "drf", **keys: Any) -> Mapping:
    return {"scheduler": {"model": "queue", "policy": policy}, "queue": keys}


def requests(**keys: Any) -> Mapping:
    return {"scheduler": {"model": "requests"}, "requests": keys}


def slurm(**keys: Any) -> Mapping:
    return {"scheduler": {"model": "slurm"}, "slurm": {"set": keys}}


SETTINGS = [
    Setting("queue, gangs", queue(), GANGS),
    Setting("queue, easy, gangs", queue("fifo", backfill="easy"), GANGS),
    Setting("queue, conservative", queue("fifo", backfill="conservative")),
    Setting("queue, preemption, gangs", queue(preemption=True), GANGS | PRIORITIES, most=3),
    Setting("queue, require", queue(), scarce=True),
    Setting("queue, preemption, require", queue(preemption=True), PRIORITIES, scarce=True),
    Setting("queue, easy, limits", queue("fifo", backfill="easy"), limits=True),
    Setting("queue, srtf", queue("srtf")),
    Setting("queue, tetris", queue("tetris"), most=3),
    Setting("queue, hdrf", queue("hdrf"), many_users=True, most=3),
    Setting("queue, random", queue("random"), many_users=True, most=3),
    Setting("queue, ceei", queue("ceei"), many_users=True, most=3),
    Setting("requests, fair, preemption", requests(scheduler="fair", preemption=True)),
    Setting(
        "requests, capacity, preemption", requests(scheduler="capacity", preemption=True), most=3
    ),
    Setting("requests, locality delay", requests(locality_delay=0.5), {"prefer": "node-0"}, most=3),
    Setting("offers, quota", {"scheduler": {"model": "offers"}}, quota=True, most=3),
    Setting("slurm, gangs", slurm(), GANGS, most=3),
    Setting("slurm, 50 jobs tested", slurm(bf_max_job_test=50), GANGS),
    Setting("slurm, no backfill", slurm(SchedulerType="builtin"), GANGS),
    Setting("kubernetes, unlike pods", workloads.MODELS["kubernetes"]),
    Setting("kubernetes, require", workloads.MODELS["kubernetes"], scarce=True),
    Setting("kubernetes, gangs", workloads.MODELS["kubernetes"], GANGS),
    Setting("kubernetes, preemption", workloads.MODELS["kubernetes"], PRIORITIES, most=3),
]


def crowded(setting: Setting, jobs: int, agents: int = 20, frameworks: int = 0) -> Mapping:
    frameworks = frameworks or (jobs // 10 if setting.many_users else 10)
    generator = {
        "framework": "tenant",
        "jobs": jobs,
        "load": 1.5,
        "duration": {"exponential": "10m"},
        "resources": {"cpus": {"uniform": [1, 8]}, "mem": {"uniform": ["1GB", "32GB"]}},
    }
    scenario = {
        "cluster": workloads.agents(agents, {"cpus": 16, "mem": "64GB"}),
        "frameworks": workloads.tenants(frameworks),
        "workload": {"generate": [generator | setting.jobs]},
    }
    if setting.quota:
        quota = {"guarantee": f"{50 / frameworks:g}%", "limit": "25%"}
        scenario["roles"] = [{"name": f"tenant-{i}"} | quota for i in range(frameworks)]
    if setting.limits:
        limit = {"limit": f"{100 / frameworks:g}%"}
        scenario["roles"] = [{"name": f"tenant-{i}"} | limit for i in range(0, frameworks, 2)]
    if setting.scarce:
        group, half = scenario["cluster"][0], generator | setting.jobs | {"jobs": jobs // 2}
        ssd = {"name": "ssd", "count": agents // 4, "attributes": {"ssd": True}}
        scenario["cluster"] = [group | {"count": agents - agents // 4}, group | ssd]
        scenario["workload"]["generate"] = [
            half | {"load": 0.5, "require": {"ssd": True}},
            half | {"load": 0.4},
        ]
    return scenario | setting.sections


def setting_pairs(setting: Setting) -> Iterator[Pair]:
    base = crowded(setting, 10_000)
    few_users = crowded(setting, 10_000, frameworks=100 if setting.many_users else 10)
    many_users = crowded(setting, 10_000, frameworks=1000 if setting.many_users else 100)
    for label, small, large in (
        ("jobs, to 10,000", crowded(setting, 1000), base),
        ("jobs, to 100,000", base, crowded(setting, 100_000)),
        ("agents", base, crowded(setting, 10_000, agents=200)),
        ("frameworks", few_users, many_users),
    ):
        yield Pair(f"{setting.name}: 10 x {label}", small, large, setting.most)


def model_pairs(model: str, size: str) -> Iterator[Pair]:
    def scenario(sizes: Mapping) -> Mapping:
        return workloads.generated(**sizes, tasks=5, size=size) | workloads.MODELS[model]

    sizes = {"jobs": 20000, "agent_count": 300, "framework_count": 30}
    million = sizes | {"load": 20, "jobs": 11 * sizes["jobs"]}  # So many tasks come to wait.
    for label, key in (
        ("jobs", "jobs"),
        ("agents", "agent_count"),
        ("frameworks", "framework_count"),
    ):
        name = f"{model}: 10 x {label}"
        tenfold = {key: 10 * sizes[key]}
        # For a pod unlike the last, Kubernetes scores 780 nodes of 3,000, and 144 of 300.
        most = 3 if (model, label, size) == ("kubernetes", "agents", "unlike") else 2
        yield Pair(name, scenario(sizes), scenario(sizes | tenfold), most)
        large = million if key == "jobs" else million | tenfold
        yield Pair(f"{name}, overloaded", scenario(million | {key: sizes[key]}), scenario(large))


def stage_pair(policy: str, shape: str) -> Pair:
    """Two jobs whose stages are a chain, or all follow the first."""

    def scenario(count: int) -> Mapping:
        stages = [
            {
                "name": f"s{i}",
                "after": [f"s{i - 1 if shape == 'chain' else 0}"] if i > 0 else [],
                "tasks": 2,
                "duration": f"{10 + i * 7 % 50}s",
                "resources": {"cpus": 1 + i % 3},
            }
            for i in range(count)
        ]
        return {
            "cluster": workloads.agents(4, {"cpus": 8}),
            "workload": {"jobs": [{"id": name, "stages": stages} for name in "ab"]},
        } | queue(policy)

    return Pair(f"queue, {policy}, {shape}: 10 x stages", scenario(2000), scenario(20_000))


def pairs(size: str) -> Iterator[Pair]:
    """`size` is that of the tasks under each model's defaults. Those of SETTINGS are always unlike."""
    for model in workloads.MODELS:
        yield from model_pairs(model, size)
    for setting in SETTINGS:
        yield from setting_pairs(setting)
    for policy in ("srtf", "las"):
        for shape in ("chain", "fan"):
            yield stage_pair(policy, shape)
