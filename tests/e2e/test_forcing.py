"""The decisions that do what the JIT would not, each delivered by a plan in a new process. The
JIT's own listing shows what came of it."""
import json
import os
import re
import subprocess

import pytest
from steering import UNTIERED, trace

PROMPT = {"DOTNET_TC_CallCountingDelayMs": "0"}


def runtimes(*others):
    return pytest.mark.parametrize(
        "major", [10, *(pytest.param(major, marks=pytest.mark.thorough) for major in others)])


def listing_awaited(process, tier, count):
    """The count-th listing of that tier, as soon as the JIT has written it."""
    with process:
        try:
            listing = ""
            for line in process.stdout:
                listing = line if "; Assembly listing" in line else listing + line * bool(listing)
                if "; Total bytes" in line:
                    count -= bool(re.match(rf".*\({tier}\)", listing))
                    if count == 0:
                        return listing
                    listing = ""
        finally:
            process.terminate()
    pytest.fail("the program ended without that code")


@pytest.fixture
def listings(jitscope, dotnet, program):
    """The method's code as the JIT makes it, and under a plan with one of its offers."""
    def compare(major, assembly, method, offer, *case, tier="FullOpts", planned_tier=None,
                compilations=1, env=UNTIERED):
        command = [dotnet(major), program(assembly), *case, 30]
        compiled = trace(*command[:2], method, *command[2:], variant="first", env=env)[0]
        entry = dict(zip(("assembly", "il", "runtime", "jit"), compiled.target.split(":")))
        entry["changes"] = [{"change": change} for label, change in compiled.offers.items()
                            if re.search(offer, label)]
        (jitscope.folder / "plan.json").write_text(json.dumps({"version": 1, "methods": [entry]}))
        command = ["stdbuf", "-oL", *map(str, command)]
        env = env | {"DOTNET_JitDisasm": method.replace(".", ":")}
        alone = subprocess.Popen(command, env=os.environ | env, stdout=subprocess.PIPE, text=True)
        default = listing_awaited(alone, tier, 1)
        steered = jitscope.start("run", "--plan", "plan.json", "--", *command, env=env, stderr=None)
        return default, listing_awaited(steered, planned_tier or tier, compilations)
    return compare


def inlinees(listing):
    header = re.search(r"(\d+) inlinees with PGO data; (\d+) single block inlinees; (\d+)", listing)
    return sum(map(int, header.groups())) if header else 0


@runtimes(8, 9, 11)
def test_a_declined_callee_is_inlined(listings, major):
    plain, forced = listings(major, "Cases", "Wide.Sum", "force inlining of Wide.Apply", "wide")
    assert "Wide:Apply" in plain and "Wide:Apply" not in forced


@pytest.mark.parametrize("major", [8, 10])
def test_a_callee_that_was_found_too_long_before_can_still_be_forced(dotnet, program, major):
    default, *swaps = trace(dotnet(major), program("Cases"), "Wide.Sum", "wide", 100,
                            variant="each")
    (forced,) = (swap for swap in swaps if swap.variant == default.offer("Wide.Apply"))
    assert forced.verdict == "applied" and forced.size < default.size
    assert swaps[-1].size == default.size


@runtimes(8, 9, 11)
def test_a_recursion_is_inlined_two_levels_deep(listings, major):
    plain, deeper = listings(major, "Steered", "Kernels.Paths", "deeper the recursion")
    assert inlinees(plain) <= 2 and inlinees(deeper) == 6


def test_noinlining_is_never_overruled(dotnet, program):
    steered = program("Steered")
    (keep,) = trace(dotnet(), steered, "Kernels.Keep", 0)
    change = f"inline:{keep.target.split(':')[1]}=yes"
    (default,) = trace(dotnet(), steered, "Kernels.Operators", 0)
    (forced,) = trace(dotnet(), steered, "Kernels.Operators", 0, variant=change)
    assert change not in default.offers.values()
    assert "did not inline Kernels.Keep" in forced.verdict and forced.size == default.size


@runtimes(8, 9, 11)
def test_one_call_guards_for_three_types(listings, major):
    plain, guarded = listings(major, "Cases", "Tariffs.Total", "guard for .*, ",
                              "tariffs", tier="Tier1", env=PROMPT)
    assert (inlinees(plain), inlinees(guarded)) == (1, 3)


@runtimes(9, 11)
def test_a_branch_in_a_loop_becomes_a_conditional_move(listings, major):
    plain, moved = listings(major, "Cases", "Threshold.Above", "conditional move", "threshold")
    assert "cmov" in moved and "cmov" not in plain


def test_a_branch_that_chooses_a_reference_stays(dotnet, program):
    (compiled,) = trace(dotnet(), program("Steered"), "Kernels.Longest", 0,
                        variant="select:all=yes")
    assert "No branch in a loop matches" in compiled.verdict


@runtimes(8, 9, 11)
def test_compiling_again_folds_a_static_that_had_no_value(listings, major):
    plain, later = listings(major, "Cases", "Buckets.Spread", "statics have values", "buckets",
                            tier=".*", compilations=2, env={})
    assert " div " in plain and " div " not in later


@runtimes(8, 9, 11)
def test_a_method_that_skipped_the_tiers_gets_a_profile(listings, major):
    plain, profiled = listings(major, "Cases", "Untiered.Fill", "with a profile", "untiered",
                               tier=".*", compilations=3, env={})
    assert inlinees(profiled) == inlinees(plain) + 1
    assert "PROFILE" not in profiled


@runtimes(8, 9, 11)
def test_a_method_can_do_without_osr(listings, major):
    plain, first = listings(major, "Cases", "Threshold.Above", "without OSR", "threshold",
                            tier="Tier1-OSR", planned_tier="FullOpts", env={})
    assert "OSR variant" in plain and "OSR variant" not in first


@runtimes(8, 9, 11)
def test_a_loop_of_twelve_rounds_is_unrolled(listings, major):
    plain, unrolled = listings(major, "Steered", "Kernels.Fixed", "up to 16")
    assert re.search(r"\sj\w+\s", plain) and not re.search(r"\sj\w+\s", unrolled)


def test_nothing_is_unrolled_around_an_inlined_switch(dotnet, program):
    default, ruled = (trace(dotnet(), program("Steered"), "Kernels.Switched", 0, variant=variant)[0]
                      for variant in ("", "unroll:rounds=16"))
    assert not any("unroll" in label for label in default.offers)
    assert "beside a switch" in ruled.verdict and ruled.size == default.size


@pytest.mark.parametrize("method", ["Words", "Guarded"])
def test_the_default_of_a_trial_is_the_code_of_the_runtimes_own_jit(jitscope, dotnet, program,
                                                                    method):
    """A trial's default is compiled by the copy, to learn of its branches."""
    codes = []
    for steered in (method, "Crowded"):
        listing = jitscope.folder / steered
        trace(dotnet(), program("Steered"), f"Kernels.{steered}", 0, env=UNTIERED | {
            "DOTNET_JitDisasm": method, "DOTNET_JitDisasmDiffable": "1",
            "DOTNET_JitStdOutFile": str(listing)})
        codes.append(listing.read_text())
    assert codes[0] == codes[1] != ""
