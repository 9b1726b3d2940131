"""Our declarations of aclnn, and CANN's tables of it."""

import csv
import re

from harness import ROOT

COLUMNS = {"Ascend310P3": "310P", "Ascend910B2": "A2", "Ascend950PR_9599": "950"}


def rows_of(test_data, name):
    with (test_data / f"cann/aclnn/aclnn_{name}.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def declarations():
    """For each function, the first CANN that has it and the C types of its own parameters."""
    folder = ROOT / "include/tbe/Runtime"
    header = re.sub("//.*", "", (folder / "AclnnParameters.h").read_text())
    kinds = re.findall(r"\w+", re.search(r"uint8_t {(.*?)}", header, re.S)[1])
    types = re.search(r"std::tuple<(.*?)>", header, re.S)[1].split(",")
    c_types = dict(zip(kinds, map(plain, types), strict=True))
    entries = re.findall(
        r'(?m)^TBE_ACLNN\((\w+), "(.*?)",([^)]*)\)', (folder / "AclnnFunctions.def").read_text()
    )
    return {
        f"aclnn{name}": (since, [c_types[kind] for kind in re.findall(r"\w+", own)])
        for name, since, own in entries
    }


def plain(c_type):
    """Without what makes no difference to a call."""
    spelled = re.sub(r"\bconst\b|\s", "", c_type)
    return {
        "NnTensor*": "aclTensor*",
        "NnList*": "aclTensorList*",
        "NnInts*": "aclIntArray*",
        "NnScalar*": "aclScalar*",
        "aclDataType": "int32_t",
        "int": "int32_t",
    }.get(spelled, spelled)


def parameters_of(row):
    """The type and the name of each."""
    parts = (re.fullmatch(r"(.*?)(\w+)", text.strip()) for text in row["parameters"].split(","))
    return [(plain(part[1]), part[2]) for part in parts]


def unsupported_calls(test_data, soc, trace):
    """A question mark in the table is no refusal."""
    support = {row["function"]: row[COLUMNS[soc]] for row in rows_of(test_data, "support")}
    return {x["call"] for x in trace if x["route"] == "aclnn" and support[x["call"]] == "no"}
