"""Times what users wait for. Each case runs in a process of its own, for its peak memory."""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(CHECKOUT), str(CHECKOUT / "common")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--size", choices=("small", "large"), default="large", help="of the batches"
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases to run")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--data", default="generated:64", metavar="PATH", help="a re-ID dataset")
    parser.add_argument("--out", type=Path, metavar="FILE.json", help="made or updated")
    arguments = parser.parse_args()
    os.environ.update(
        TQDM_DISABLE="1", THP_MEM_ALLOC_ENABLE="1", PYTHONPATH=os.pathsep.join(sys.path[:3])
    )

    from benchmark_cases import CASES, Setting, run_case
    from reidkit.devices import choose_device, compute_dtype
    from reidkit.files import write_json
    from reidkit.runs.evaluate import environment
    from reidkit.runs.folder import read_json

    if not (names := list(filter(re.compile(arguments.only).search, CASES))):
        parser.error("--only matches none of these cases:\n" + "\n".join(CASES))
    setting = Setting(arguments.device, arguments.data, arguments.size == "small")
    device = choose_device(arguments.device)
    precision = str(compute_dtype(device)).removeprefix("torch.")
    facts = {"size": arguments.size, "precision": precision, **environment(device)}
    earlier = read_json(arguments.out) if arguments.out and arguments.out.exists() else {}
    if earlier and facts != {key: earlier.get(key) for key in facts}:
        parser.error(f"{arguments.out} holds figures of another size, machine or version")
    results, failed = earlier.get("cases", {}), []
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["benchmark_cases"])  # Imports torch once for all cases.
    with tempfile.TemporaryDirectory() as os.environ["REIDKIT_CACHE"]:
        for name in names:
            try:
                with ProcessPoolExecutor(1, processes) as process:
                    results[name] = process.submit(run_case, name, setting).result()
            except Exception as error:  # A small card lacks the memory for some cases.
                print(f"{name:44}{type(error).__name__}: {error}", file=sys.stderr)
                failed.append(name)
                continue
            figures = "  ".join(f"{key} {value:,}" for key, value in results[name].items())
            print(f"{name:44}{figures}", flush=True)
            if arguments.out:
                in_order = {name: results[name] for name in CASES if name in results}
                write_json(arguments.out, facts | {"cases": in_order})
    if failed:
        sys.exit(f"Not timed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
