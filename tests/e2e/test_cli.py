"""What all commands share: help, version and exit statuses."""
import re


def commands(jitscope):
    listing = jitscope("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def test_version(jitscope):
    assert re.fullmatch(r"jitscope \d+\.\d+\.\d+\n", jitscope("--version").stdout)


def test_each_command_has_help_with_examples(jitscope):
    assert commands(jitscope)
    for command in commands(jitscope):
        examples = jitscope(command, "--help").stdout.split("Examples:\n")[1]
        assert command in examples


def test_wrong_usage_exits_2_and_stays_text(jitscope):
    assert "Commands:" in jitscope(status=2).stderr
    message = jitscope("expl\033[2Jore", status=2).stderr
    assert "there is no command" in message and "\033" not in message
