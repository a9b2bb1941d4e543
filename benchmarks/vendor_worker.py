"""vendor_worker.py MODEL.onnx runs the vendor's simulation, in the vendor's own Python.

Each line that it reads names an .npz file of inputs. It puts the outputs there, and prints a line.
"""

import sys

import numpy as np
from horizon_tc_ui import HB_ONNXRuntime

session = HB_ONNXRuntime(model_file=sys.argv[1])
for line in sys.stdin:
    path = line.rstrip("\n")
    np.savez(path, *session.run(session.output_names, dict(np.load(path))))
    print("simulated", flush=True)
