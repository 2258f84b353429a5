"""How closely a replayed island follows the flown one, on the bench's scenarios with no faults on the line.

python -m tests.bench.bench_replay [SCENARIO...]
"""

import sys

import numpy as np

from skerry_hil.scenario import find_scenarios
from tests.chain.recorded_scenarios import entries_of, replayed

USUAL = """crossing-boats give-way search glare take-over island-reboot estimator-reset late-boat
low-and-fenced out-and-back"""
LINE = "{:16} state and tracks {} of {}; setpoints within 1 m {} of {}; put back {} times"

if __name__ == "__main__":
    total = np.zeros(5, int)
    for scenario in find_scenarios(sys.argv[1:] or USUAL.split()):
        island = replayed(entries_of(scenario))
        counts = island.same, island.count, island.same_setpoints, island.setpoint_count, island.partings
        total += counts
        print(LINE.format(scenario.name, *counts), flush=True)
    print(LINE.format("all", *total))
