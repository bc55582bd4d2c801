"""Ten times the input, and work with nothing new in ten times the store."""

from benchmarks.speed.harness import in_new_process, latency, peak_megabytes, seconds
from benchmarks.speed.mail import consolidated

SMALL = 500


def measure(bench):
    results = {}
    for count, every in (SMALL, 50), (10 * SMALL, 5):
        with bench.home("growth") as home:
            results[count] = in_new_process(_run, bench.enron(count, every), home.with_name(f"watched-{count}"))
    return results


def _run(path, watched):
    from pipeline import Memory

    took, memory = seconds(consolidated, path), Memory()
    peak = peak_megabytes()
    watched.mkdir(exist_ok=True)
    (watched / path.name).write_bytes(path.read_bytes())
    memory.connect("folder", path=watched)
    eventually_synced = [memory.sync() for _ in range(3)]
    assert eventually_synced[-1][0].state == "ok"
    memory.consolidate()
    idle = {
        name: latency(lambda _, call=call: call(), range(30))
        for name, call in (("sync", memory.sync), ("consolidate", memory.consolidate))
    }
    return {"seconds": round(took, 1), "peak_megabytes": peak, "with_nothing_new": idle}
