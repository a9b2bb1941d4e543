"""`InferenceSession` answers as ONNX Runtime's does."""

import intaglio
import numpy as np
import onnx
import onnxruntime
from checks import raises_naming
from detectors import with_metadata
from models import samples_for, small_model


def test_an_application_changes_one_line():
    model = onnx.shape_inference.infer_shapes(with_metadata(small_model(), names={0: "café"}, stride=8))
    model.producer_name, model.producer_version, model.domain, model.model_version = "maker", "2", "org.x", 7
    model.doc_string, model.graph.doc_string = "of the model", "of the graph"
    onnx.save(model, "m.onnx")
    intaglio.compile("m.onnx", precision="float", output="m.itg")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    theirs = onnxruntime.InferenceSession("m.onnx", options, providers=["CPUExecutionProvider"])
    ours = intaglio.InferenceSession("m.itg", options, providers=["CPUExecutionProvider"])

    def described(session):
        meta = session.get_modelmeta()
        fields = ["producer_name", "graph_name", "graph_description", "domain", "description", "version"]
        values = [(one.name, one.type, one.shape) for one in session.get_inputs() + session.get_outputs()]
        return values, [getattr(meta, field) for field in fields], meta.custom_metadata_map

    assert described(ours) == described(theirs)
    (sample,) = samples_for(model, 1)
    for names in [None, [], ["scores"], ["scores", "boxes"]]:
        for found, wanted in zip(ours.run(names, sample), theirs.run(names, sample), strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-5)
    with raises_naming("'box'", "boxes"):
        ours.run(["box"], sample)
    with raises_naming("intaglio compile"):
        intaglio.InferenceSession("m.onnx")
