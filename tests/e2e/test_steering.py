"""The hooks on each real JIT: what they offer, and that each change does what it says."""
import re
from pathlib import Path

import pytest
from steering import UNTIERED, trace

WITH_CSE = [9, 10, 11]
ALL = [8, *WITH_CSE]
PROMPT = {"DOTNET_TC_CallCountingDelayMs": "0"}


@pytest.fixture
def steered(dotnet, program):
    def compile_once(major, method, variant="", **env):
        (compiled,) = trace(dotnet(major), program("Steered"), f"Kernels.{method}", 0,
                            variant=variant, env=UNTIERED | env)
        return compiled
    return compile_once


@pytest.mark.parametrize("major", WITH_CSE)
def test_cses_read_as_their_source(steered, major):
    """This is what checks the operators' numbers in agent/steer/jit_layout.c."""
    labels = " ".join(steered(major, "Operators").offers)
    for expression in ("values[left + 2] * this.Scale", "~(left / right)", "-(left % right)",
                       "(left ^ 77) >> ", "static * left", " * 2.5"):
        assert expression in labels
    labels = " ".join(steered(major, "Vectors").offers)
    assert "CSE of simd()" in labels and "CSE of vector constant" in labels
    assert "CSE of i - 1 " in " ".join(steered(major, "Guarded").offers)


@pytest.mark.parametrize("major", WITH_CSE)
def test_a_cse_in_an_inlinee_is_placed_at_the_call(steered, program, major):
    (label,) = (label for label in steered(major, "Inlined").offers if " / " in label)
    line = int(re.search(r"at Program\.cs:(\d+) \(inlined\)", label).group(1))
    source = Path(program("Steered")).parents[2] / "Program.cs"
    assert "Mix(value, Scale)" in source.read_text().splitlines()[line - 1]


@pytest.mark.parametrize("major", WITH_CSE)
def test_a_subset_holds_back_the_cses_nested_in_a_refused_one(dotnet, program, steered, major):
    default = steered(major, "Nested")
    assert default.num_cse == 1
    bare = steered(major, "Nested", default.offer("refuse CSE"))
    assert (bare.verdict, bare.num_cse) == ("applied", 1)
    assert bare.offer("refuse CSE") != default.offer("refuse CSE")

    swapped = trace(dotnet(major), program("Steered"), "Kernels.Nested", 60, variant="each")[1]
    assert "hold=" in swapped.variant
    assert (swapped.verdict, swapped.num_cse) == ("applied", 0)


@pytest.mark.parametrize("major", WITH_CSE)
def test_a_full_table_of_candidates_can_be_refused_one_by_one(steered, major):
    offered, compiled = [], steered(major, "Crowded")
    while compiled.num_cse > 0:  # Each round of refusals uncovers nested candidates.
        refusals = [value for label, value in compiled.offers.items() if "refuse CSE" in label]
        assert len(refusals) == compiled.num_cse
        offered += refusals
        compiled = steered(major, "Crowded", ",".join(offered))
        assert compiled.verdict == "applied"
    assert 32 < len(offered) == len(set(offered)) <= 64


@pytest.mark.parametrize("major, method", [(8, "Words"), (9, "Throws"), (10, "Words"),
                                           (10, "Vectors"), (11, "Guarded")])
def test_every_offer_applies_live_and_keeps_the_answers(dotnet, program, major, method):
    default, *swaps = trace(dotnet(major), program("Steered"), f"Kernels.{method}", 100, 2,
                            variant="each")
    assert [swap.variant.split(",")[0] for swap in swaps] == list(default.offers.values())
    assert {swap.verdict for swap in swaps} == {"applied"}
    for swap in swaps:
        if swap.variant.startswith("cse:"):
            assert swap.num_cse - default.num_cse in ((1,) if "=yes" in swap.variant else (-1,))
    assert len({swap.size for swap in swaps}) > 1


@pytest.mark.parametrize("major", WITH_CSE)
def test_a_fingerprint_holds_in_osr_and_tier1_code_under_live_pgo(dotnet, program, major):
    workloads = program("Workloads")
    (untiered,) = trace(dotnet(major), workloads, "Stencil.Relax", "stencil", 0.1)
    change = untiered.offer("x * seed / (y + 3)")
    compilations = trace(dotnet(major), workloads, "Stencil.Relax", "stencil", 100,
                         variant="each", env=PROMPT)
    assert {each.tier for each in compilations} == {"OSR", "Tier1"}
    assert compilations[0].offer("x * seed / (y + 3)") == change
    assert {each.verdict for each in compilations if each.variant.startswith(change)} == {"applied"}


@pytest.mark.parametrize("major", ALL)
def test_a_setting_for_one_method_gives_the_code_of_its_variable(steered, major):
    default = steered(major, "Words")
    by_rule = steered(major, "Words", "knob:JitConstCSE=4,knob:JitMaxLocalsToTrack=16")
    by_variable = steered(major, "Words", DOTNET_JitConstCSE="4", DOTNET_JitMaxLocalsToTrack="10")
    assert by_rule.size == by_variable.size != default.size
    assert "knob:JitConstCSE=4" not in by_variable.offers.values()
    # The second JIT must see the user's own settings too.
    assert steered(major, "Words", "knob:JitConstCSE=4",
                   DOTNET_JitMaxLocalsToTrack="0x10").size == by_rule.size


def test_cses_are_steered_in_the_second_jit_too(steered):
    default = steered(10, "Operators", "knob:JitAlignLoops=0")
    refused = steered(10, "Operators", f"knob:JitAlignLoops=0,{default.offer('of left + 2')}")
    assert (refused.verdict, refused.num_cse) == ("applied", default.num_cse - 1)


def test_the_first_method_that_a_process_compiles_can_be_steered(dotnet, program):
    (main,) = trace(dotnet(), program("Steered"), "Program.<Main>$", 0,
                    variant="knob:JitAlignLoops=0")
    assert main.verdict == "applied"


def test_a_variant_reaches_every_instantiation(dotnet, program):
    compilations = trace(dotnet(), program("Steered"), "Kernels.Generic<T>", 0,
                         variant="knob:JitAlignLoops=0")
    assert [each.verdict for each in compilations] == ["applied", "applied"]


@pytest.mark.parametrize("major", [8, 10, 11])
def test_exceptions_unwind_through_the_second_jit_and_leave_it_usable(dotnet, program, major):
    """The program asks for more failing compilations than there can be copies of the JIT."""
    compilations = trace(dotnet(major), program("Steered"), "Kernels.Uncompilable<T>", 0,
                         variant="knob:JitAlignLoops=0")
    assert [each.verdict for each in compilations] == ["applied"]


@pytest.mark.parametrize("major, variant, reason", [
    (10, "cse:00000001=no", "CSE 00000001 was not on offer"),
    (10, "inline:A.B@00000001=no", "did not ask to inline A.B"),
    (10, "knob:JitNonesuch=1", "has no setting JitNonesuch"),
    (8, "cse:00000001=no", "needs .NET 9"),
])
def test_a_change_that_meets_nothing_makes_the_trial_void(steered, major, variant, reason):
    assert reason in steered(major, "Operators", variant).verdict
