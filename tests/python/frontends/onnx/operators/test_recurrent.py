import intaglio
import numpy as np
import pytest
from checks import check_float, check_quantized, raises_naming
from models import Builder, samples_for

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
STEPS, BATCH, FEATURES, WIDTH = 5, 3, 7, 6
every_cell = pytest.mark.parametrize("op", GATES)


def recurrent(op, lengths="", steps=STEPS, peepholes=False, **attributes):
    """With biases and initial states, between two weighted layers."""
    b = Builder(14)
    count = 2 if attributes.get("direction") == "bidirectional" else 1
    rows = GATES[op] * WIDTH
    names = ["h", "c"] if op == "LSTM" else ["h"]
    inputs = [
        b.linear(b.input("x", [steps, BATCH, FEATURES]), FEATURES),
        b.weights(count * rows, FEATURES).reshape(count, rows, FEATURES),
        b.weights(count * rows, WIDTH).reshape(count, rows, WIDTH),
        b.weights(count, 2 * rows),
        lengths,
        *[b.input(name, [count, BATCH, WIDTH]) for name in names],
        *([b.weights(count, 3 * WIDTH)] if peepholes else []),
    ]
    y, *state = b.op(op, *inputs, outputs=1 + len(names), hidden_size=WIDTH, **attributes)
    last = {f"last_{name}": value for name, value in zip(names, state, strict=True)}
    return b.model(y=b.op("MatMul", y, b.weights(4, WIDTH).T), **last)


@every_cell
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("lengths", ["", np.int32([5, 2, 0])], ids=["whole", "ragged"])
def test_directions_and_lengths(op, direction, lengths):
    model = recurrent(op, lengths, direction=direction)
    check_float(model)
    # Each step of the cell adds to the error of the one before.
    check_quantized(model, least_decibels=27)


@every_cell
def test_clip(op):
    check_float(recurrent(op, clip=0.4))


def test_gru_that_resets_after_the_product():
    check_float(recurrent("GRU", linear_before_reset=1, direction="bidirectional"))


@pytest.mark.parametrize("input_forget", [0, 1])
def test_lstm_with_peepholes(input_forget):
    check_float(recurrent("LSTM", peepholes=True, input_forget=input_forget, clip=1.5))


@pytest.mark.parametrize(
    ("activations", "alphas", "betas"),
    [
        (
            ["HardSigmoid", "Relu", "Softsign", "Sigmoid", "ScaledTanh", "LeakyRelu"],
            [0.3, 1.5, 0.1],
            [0.4, 0.7],
        ),
        (["Sigmoid", "Elu", "Affine", "Sigmoid", "ThresholdedRelu", "Softplus"], [0.8, 0.5, 0.2], [0.1]),
    ],
    ids=str,
)
def test_activations_take_their_parameters_in_turn(activations, alphas, betas):
    parameters = {"activation_alpha": alphas, "activation_beta": betas}
    check_float(recurrent("LSTM", direction="bidirectional", activations=activations, **parameters))


def test_a_sequence_too_long_to_unroll_is_refused():
    with raises_naming("GRU", "5000 steps", "in parts"):
        intaglio.compile(recurrent("GRU", steps=5000), precision="float")


def test_the_steps_of_a_long_recurrence_share_float_weights_unless_a_precision_is_given():
    model = recurrent("LSTM", steps=12)
    samples = samples_for(model, 4)

    def products_in_float(**options):
        steps = intaglio.compile(model, samples, **options).info()["steps"]
        return sum(step["op"] == "matmul" and step["precision"] == "float" for step in steps)

    assert products_in_float(target_db=0) == 12
    assert products_in_float(precision="int8") == 0
