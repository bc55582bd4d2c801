"""Run a scorer with the configured LLM, whether or not that would pass its exam; or list its mistakes in the exam.

python benchmarks/with_llm.py ../shared/bench/claims.py SENTENCES
python benchmarks/with_llm.py
"""

import runpy
import sys

from pipeline import Memory
from pipeline.enrich import exam

if len(sys.argv) == 1:
    print(*exam.mistakes(Memory("exam").user), sep="\n")
else:
    exam.passes = lambda _: True
    sys.argv.pop(0)
    runpy.run_path(sys.argv[0], run_name="__main__")
