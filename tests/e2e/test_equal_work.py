"""Where pieces of work differ in size, a confirmation times both sides on the same ones."""
import pytest

from test_explore import PROMPT_TIERING, oracle


@pytest.mark.parametrize("overlap", ["--overlap", "--no-overlap"])
def test_a_confirmation_times_the_same_lines(jitscope, dotnet, program, overlap):
    [found] = jitscope.json("explore", overlap, *oracle(dotnet(), program("Oracle"), "growing"),
                            env=PROMPT_TIERING)["benchmarks"]
    best = found["best"]
    assert not any("one after the other" in doubt for doubt in found["doubts"])
    assert [best["ratio_low"], best["ratio_high"]] == pytest.approx([0.5, 0.5], rel=1e-9)
