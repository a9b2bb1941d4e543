"""Random networks with bounded heights and widths, against ONNX Runtime and against static builds."""

import intaglio
import pytest
from checks import assert_close, assert_same_bytes, run_everywhere, run_onnxruntime
from sized_graphs import SizedGraph

SEEDS = range(60)


@pytest.mark.parametrize("seed", SEEDS)
def test_float_matches_onnxruntime_at_every_size(seed):
    graph = SizedGraph(seed)
    model = graph.model()
    compilation = intaglio.compile(model, precision="float", input_shapes=graph.input_shapes, threads=1)
    for sample in graph.samples():
        assert_close(run_onnxruntime(model, sample), run_everywhere(compilation, sample, (2,)))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_static_build_from_the_same_plan_gives_the_same_bytes(seed, tmp_path):
    graph = SizedGraph(seed)
    model, samples = graph.model(), graph.samples()
    options = {"precision": ("int8", "int16")[seed % 2], "effort": "none", "threads": 1}
    bounded = intaglio.compile(model, samples[2:3], input_shapes=graph.input_shapes, **options)
    bounded.save_plan(tmp_path / "plan.yaml")
    static = intaglio.compile(model, samples[2:3], plan=tmp_path / "plan.yaml", **options)
    for sample in samples:
        run_everywhere(bounded, sample, (1,))
    assert_same_bytes(static.run(samples[2]), bounded.run(samples[2]))
