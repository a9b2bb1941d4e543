"""Loads a model and runs it once, as a process of its own. It prints the seconds, and the bytes at the peak.

python -m benchmarks.footprint_worker MODEL.itg|MODEL.onnx SAMPLE.npz THREADS
"""

import sys
import time

import numpy as np

from benchmarks.memory import peak_bytes


def main() -> None:
    model, sample, threads = sys.argv[1], dict(np.load(sys.argv[2])), int(sys.argv[3])
    if model.endswith(".itg"):
        import intaglio

        start = time.perf_counter()
        intaglio.load(model, threads=threads).run(sample)
    else:
        import onnxruntime

        start = time.perf_counter()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]).run(None, sample)
    print(time.perf_counter() - start, peak_bytes())


if __name__ == "__main__":
    main()
