"""Geolocation beside PROJ, its radius on generated poses, and its noise on real flights. Argument: orbits."""

import sys

import numpy as np

from skerry.geo import Accuracy
from skerry.geo.accuracy import LOG_BIAS_S
from tests.conftest import SHARED
from tests.geo.real_flights import LOG_TIME_JITTER_S, flights, moves_and_radii, normalised_jitter, videos
from tests.geo.trials import FAR_M, NEAR_M, errors_beside_proj, share_held, share_held_in_a_turn

CHI_SQUARE_95 = 5.991


def main(orbits):
    rng = np.random.default_rng(100)
    errors_m, ranges_m = errors_beside_proj(rng, 500)
    print(f"beside PROJ, out to {max(ranges_m):.0f} m: worst {100 * max(errors_m):.1f} cm")
    for span_m in (NEAR_M, FAR_M):
        once, filtered = share_held(rng, 4000, span_m, 0), share_held(rng, orbits, span_m, 60)
        print(
            f"radius at {span_m} m holds: {once:.1%} of 4000 frames, {filtered:.1%} of {orbits} one-minute orbits"
        )
    for declared_s in (0, 0.5):
        held = share_held_in_a_turn(rng, 1000, 0.5, declared_s)
        print(
            f"in a turn, with a time bias of 0.5 s and {declared_s} s declared, it holds: {held:.1%} of 1000"
        )


def on_real_flights():
    if not (SHARED / "data").is_dir():
        return
    one_hertz = Accuracy(time_jitter_s=LOG_TIME_JITTER_S)
    for name, accuracy in [("a live autopilot's", Accuracy()), ("a 1 Hz log's", one_hertz)]:
        jitter = [value for flight in flights(SHARED, True, accuracy) for value in normalised_jitter(flight)]
        print(
            f"real flights: {name} noise holds {np.mean(np.less(jitter, CHI_SQUARE_95)):.1%} of {len(jitter)} steps"
        )
    for name, accuracy, assumed in [
        ("no time bias declared", one_hertz, {}),
        ("the default for a log", Accuracy(time_jitter_s=LOG_TIME_JITTER_S, time_bias_s=LOG_BIAS_S), {}),
        ("no bias, lateness undone", one_hertz, {"log_late_s": LOG_BIAS_S}),
        ("no bias, lateness undone, 52°", one_hertz, {"log_late_s": LOG_BIAS_S, "fov_deg": 52}),
    ]:
        each = [
            list(moves_and_radii(images, accuracy, **assumed)) for images in videos(SHARED, True).values()
        ]
        worst = min(np.mean(np.less(*np.transpose(pairs))) for pairs in each if len(pairs) >= 50)
        moves_m, radii_m = np.concatenate([pairs for pairs in each if pairs]).T
        print(
            f"real flights, {name}: radii hold {np.mean(moves_m < radii_m):.1%} of {len(moves_m)} pairs 10 s apart, "
            f"{worst:.0%} in the worst flight; median radius of a pair {np.median(radii_m):.1f} m"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
    on_real_flights()
