"""Runs the named parts of the benchmark, or all of them, and prints their tables as Markdown."""

import argparse
import os
import platform

# One core means one BLAS thread, and this must be said before numpy loads.
os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"))


def main() -> None:
    from . import discovery, proofs, rates, reproducing, solvers, speed, trusted

    parts = {"speed": speed.run, "discovery": discovery.found, "deep": discovery.deep, "true": discovery.true_claims}
    parts |= {"proofs": proofs.run, "rates": rates.run, "classes": rates.decided, "tables": reproducing.run}
    parts |= {"solvers": solvers.run}
    parts["trusted"] = trusted.run
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - parts.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in chosen:
        parts[name]()
    print(f"\nThe largest worker used {speed.peak_megabytes():,} MB.")


if __name__ == "__main__":
    main()
