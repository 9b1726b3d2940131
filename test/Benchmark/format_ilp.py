"""Solves each model's format problem again as an integer program, with HiGHS."""

import json
import sys
import tempfile
from pathlib import Path

import highspy

sys.path.append(str(Path(__file__).resolve().parents[1] / "Numeric"))

import networks  # noqa: E402
from harness import Tools  # noqa: E402


def solve(problem):
    """Each reader draws one unit of flow from the producer, along steps that are paid once."""
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0)
    rows = [[highs.addBinary(obj=cost) for cost in costs] for costs in problem["nodes"]]
    for choices in rows:
        highs.addConstr(sum(choices) == 1)
    for tensor in problem["tensors"]:
        paid = [highs.addBinary(obj=cost) for _, _, cost in tensor["steps"]]
        for reader in tensor["readers"]:
            balance = [highs.expr() for _ in range(tensor["states"])]
            for row, state in zip(rows[tensor["producer"]], tensor["starts"], strict=True):
                balance[state] += row
            for (source, result, _), step in zip(tensor["steps"], paid, strict=True):
                flow = highs.addVariable()
                highs.addConstr(flow <= step)
                balance[source] -= flow
                balance[result] += flow
            for row, states in zip(rows[reader["node"]], reader["accepts"], strict=True):
                drawn = [highs.addVariable(obj=cost) for _, cost in states]
                highs.addConstr(highs.qsum(drawn) == row)
                for (state, _), amount in zip(states, drawn, strict=True):
                    balance[state] -= amount
            for total in balance:
                highs.addConstr(total == 0)
    highs.minimize()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return round(highs.getObjectiveValue())


def main():
    print("| Model | Chip | `optimal` | HiGHS |\n|---|---|--:|--:|")
    agreed = True
    with tempfile.TemporaryDirectory() as folder:
        tools = Tools(Path(folder))
        for name, (model, shapes) in networks.available().items():
            for chip in ("Ascend310P3", "Ascend910B2"):
                flags = [f"--soc-version={chip}", f"--input-shape={shapes}", "--plan-only"]
                ours = tools.compile(model, *flags)[1]["summary"]["format_cost_lower_bound"]
                theirs = solve(json.loads(tools.ok("tbe-dump-format-problem", model, chip, shapes)))
                agreed &= ours == theirs
                print(f"| {name} | {chip} | {ours:,} | {theirs:,} |", flush=True)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
