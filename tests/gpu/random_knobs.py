#!/usr/bin/env python3
"""Prints the knob flags of seeded random points, one point per line.

Arguments: main|plain|any COUNT SEED MAX_WARPS
"""

import random
import sys


def sample_log_uniform(rng, low, high):
    return low * (high / low) ** rng.random()


def generate_main_knobs(rng, max_warps):
    """Returns random conflict, warps, stride, targets and type values for red or atom."""
    conflict = rng.choice([0, 100] + [sample_log_uniform(rng, 0.001, 100)] * 5)
    return {
        "kernel": rng.choice(["red", "atom"]),
        "conflict": f"{conflict:.3g}",
        "warps": rng.choice(
            [rng.randint(1, max_warps), round(sample_log_uniform(rng, 1, max_warps))]
        ),
        "stride": rng.choice([1, 2 ** rng.randint(0, 12), round(sample_log_uniform(rng, 1, 64))]),
        "targets": rng.choice(
            [1, round(sample_log_uniform(rng, 1, 256)), round(sample_log_uniform(rng, 1, 2**18))]
        ),
        "type": rng.choice(
            ["u32", "s32", "u64", "f32", "f64", "f16x2", "bf16x2", "f32x2", "f32x4"]
        ),
    }


def generate_reference_knobs(rng, max_warps):
    """Returns random knob values that the reference harness in tests/bench also supports."""
    knobs = generate_main_knobs(rng, max_warps)
    knobs["kernel"] = rng.choice(["red", "red", "atom", "atom", "plain"])
    knobs["type"] = rng.choice(["u32", "u32", "f32", "u64", "f64"])
    knobs["warps"] -= knobs["warps"] % 2 if knobs["warps"] > 32 else 0
    knobs["stride"] = min(knobs["stride"], 1024)
    knobs["lanes"] = rng.choice([32, 32, 32, rng.randint(1, 32)])
    knobs["footprint"] = rng.choice(["auto"] * 4 + ["8M", "512M"])
    return knobs


def generate_all_knobs(rng, max_warps):
    knobs = generate_main_knobs(rng, max_warps)
    knobs["kernel"] = rng.choice(
        "red red atom atom plain cas lock peek "
        "thread warp block private replicate cache packed "
        "private-carry carry as-int warp-scan block-scan".split()
    )
    knobs["type"] = rng.choice(
        "u32 u32 s32 u64 f32 f64 f16 bf16 f16x2 bf16x2 f32x2 f32x4 u128".split()
    )
    if knobs["kernel"] == "as-int":
        knobs["type"] = rng.choice(["f32", "f64"])
    is_integer = knobs["type"][0] in "us"
    ops = "min max" if knobs["kernel"] in ("peek", "as-int") else "add add add min max exch"
    knobs["op"] = rng.choice((ops + " and or xor inc" * is_integer).split())
    if "carry" in knobs["kernel"]:
        knobs.update(op="add", type="u64")
        is_integer = True
    optional_knobs = {
        "among": ["block", "warp"],
        "skew": [0.5, 1, 1.3, 3],
        "width": [2, 9, 32, 128],
        "offset": [1, 7, 33],
        "footprint": ["4M", "100M", "1G"],
        "lanes": [1, 5, 16, 31],
        "block": [1, 48, 256, 1000],
        "grid": [2, 140, 5000],
        "updates": [1, 1000, 300000, "4M"],
        "operand": ["random", "rising"] + ["tiny", "signed"] * (not is_integer),
        "space": ["shared", "cluster", "host"],
        "scope": ["block", "system"],
        "order": ["acquire", "release", "acq_rel", "seq_cst"],
        "copies": [1, 3, 100],
        "slots": [1, 100, 2000],
    }
    knobs.update(
        {name: rng.choice(values) for name, values in optional_knobs.items() if rng.random() < 0.2}
    )
    if rng.random() < 0.05:
        knobs["build"] = "debug"
    if rng.random() < 0.1 and "updates" not in knobs:
        knobs.update(metric="latency", probe=rng.choice(["hot", "line", "far", "idle"]))
    if "block" in knobs and "grid" in knobs:
        del knobs["warps"]
    return knobs


def generate_flag_lines(knob_set, point_count, seed, max_warps):
    rng = random.Random(seed)
    generate_knobs = {
        "main": generate_main_knobs,
        "plain": generate_reference_knobs,
        "any": generate_all_knobs,
    }[knob_set]
    return "".join(
        " ".join(f"--{name} {value}" for name, value in generate_knobs(rng, max_warps).items())
        + "\n"
        for _ in range(point_count)
    )


if __name__ == "__main__":
    sys.stdout.write(generate_flag_lines(sys.argv[1], *map(int, sys.argv[2:5])))
