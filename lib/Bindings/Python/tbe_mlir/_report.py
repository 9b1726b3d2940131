"""The types of report.json, whose keys docs/tools.md explains."""

from typing import TypedDict


class Summary(TypedDict):
    kernels: int
    launches_without_binaries: int
    launches_with_generated: int
    hidden_kernels: int
    estimated_microseconds: float
    estimated_microseconds_without_binaries: float
    trans_data: int
    conversion_bytes: int
    format_cost: int
    format_cost_lower_bound: int
    ddr_bytes: int
    arena_bytes: int
    arena_lower_bound: int
    arena_grows: bool
    assumed_dim: int | None
    scratch_bytes: int
    weights_bytes: int
    products: int
    products_in_16_bits: int
    checks_overflow: bool
    capturable: bool
    segments: int
    takes_ge_strategy: bool


class Launch(TypedDict):
    source: str
    operators: str
    backend: str
    engine: str
    hidden_kernels: int
    ddr_bytes: int
    estimated_microseconds: float
    measured_microseconds: float | None


class Entry(Summary):
    launches: list[Launch]


class Precaution(TypedDict):
    node: str
    measure: str
    reason: str


class Conversion(TypedDict):
    tensor: str
    bytes: int
    reason: str


class Refusal(TypedDict):
    producer: str
    consumer: str
    rule: str
    reason: str


class Totals(TypedDict):
    kernels: int
    trans_data: int
    conversion_bytes: int
    memory_bytes: int | None
    estimated_microseconds: float | None


class Finding(TypedDict):
    node: str
    rule: str
    reason: str


class Audit(Totals):
    groups: int
    merged_kernels: int
    findings: list[Finding]


class ProfiledKernel(TypedDict):
    name: str
    type: str
    runs: int
    measured_microseconds: float
    estimated_microseconds: float | None


class Profile(TypedDict):
    median_error: float | None
    kernels: list[ProfiledKernel]


class _Optional(TypedDict, total=False):
    entries: dict[str, Entry]
    ge_strategy: Totals
    atc: Audit
    profile: Profile


class Report(_Optional):
    soc_version: str
    summary: Summary
    launches: list[Launch]
    precautions: list[Precaution]
    kept_nodes: list[str]
    conversions: list[Conversion]
    refusals: list[Refusal]
