import re

from checks import forced_isa, instruction_sets
from command import row_of, succeed


def test_says_what_it_measured_on(compilation):
    for threads, isa in enumerate(instruction_sets(), start=1):
        with forced_isa(isa):
            text = succeed("bench", "model.itg", "--seconds", 0, "--threads", threads).stdout
        assert re.fullmatch(rf"[\d.]+ ms median, .* GMAC/s \(\d+ runs, {isa}, {threads} threads?\)\n", text)


def test_steps_gives_a_time_for_each_step_and_a_rate_for_each_that_multiplies(compilation):
    text = succeed("bench", "model.itg", "--steps", "--seconds", 0).stdout
    assert "GMAC/s" in row_of(text, "step")
    for index, step in enumerate(compilation.info()["steps"]):
        rate = r" [\d.]+" if step["multiply_adds"] else ""
        start = re.escape(f"{step['op']} {step['precision']}")
        sources = re.escape(", ".join(step["sources"]))
        assert re.fullmatch(
            rf"{start} \S+ [\d.]+ [\d.]+%{rate} {sources}", " ".join(row_of(text, str(index)))
        )
