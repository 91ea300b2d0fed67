import argparse
from pathlib import Path


def main():
    p = argparse.ArgumentParser()
    p.add_argument("c")
    p.add_argument("stage")
    p.add_argument("-o", type=Path, default=Path("runs"))
    p.add_argument("--steps", type=int, default=100000)
    p.add_argument("--minutes", type=float, default=1e9)
    p.add_argument("--set", action="append", default=[])
    p.add_argument("--fresh", action="store_true")
    p.add_argument("--compile", action="store_true")
    a = p.parse_args()
    from s2hlib.stages.catalogue import start

    start(a.stage, a.o, dict(s.split("=") for s in a.set), None, a.fresh, 0).train(
        a.steps, a.minutes, a.compile
    )


if __name__ == "__main__":
    main()
