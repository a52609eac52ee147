"""Nothing private reaches the store."""

import platform
import random
import string

import pytest

from gridmark.base.errors import InputError
from gridmark.base.privacy import anonymous, shareable
from gridmark.plan import make_plans

SPELLINGS = [
    ["--api-key", "{}"],
    ["--token={}"],
    ["-password", "{}", "--size", "4"],
    ["sh", "-c", "HF_TOKEN={} run --fast"],
    ["sh", "-c", "run --access-key '{}' --fast"],
    ["-H", "Authorization: Bearer {}"],
    ["https://example.org/model?size=1&token={}&x=2"],
    ["--options", '{{"secret": "{}"}}'],
]


def define(project, script, *arguments, **options):
    project.define("mine", adapter="command", arguments=["sh", "-c", script, "sh", *arguments], **options)
    project.config["libraries"]["mine"] |= {"pattern": r"^(\d+)$", "unit": "s"}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_secret_is_hidden_however_it_is_passed_and_wherever_else_it_stands(spelling):
    rng = random.Random(0)
    for _ in range(20):
        secret = "".join(rng.choices(string.ascii_letters + string.digits + "_+/.", k=rng.randint(8, 40)))
        clean = shareable({"arguments": [item.format(secret) for item in spelling], "echo": f"bad {secret}!"})
        assert clean == {"arguments": [item.format("(hidden)") for item in spelling], "echo": "bad (hidden)!"}
        assert shareable(clean) == clean


def test_settings_that_only_look_like_secrets_stay():
    arguments = ["--max-tokens", "many", "--tokenizer=bpe", "--token", "128", "--no-auth", "--fast", "--key={key}"]
    assert shareable(arguments) == arguments


def test_what_is_printed_loses_the_host_the_user_and_secret_variables(monkeypatch):
    monkeypatch.setattr(platform, "node", lambda: "node-7.lab.example.org")
    monkeypatch.setenv("LOGNAME", "alice"), monkeypatch.setenv("MY_PASSWORD", "hunter2")
    printed = "alice@NODE-7 [node-7.lab.example.org:12] hunter2 core_node-7.log node-70"
    assert anonymous(printed) == "user@host [host:12] (hidden) core_host node-70"


def test_a_programs_arguments_placeholders_and_output_are_stored_clean(project, one_round):
    given = 'test "$2$3$4$5" = SECRET1--token=SECRET2SECRET3/home/alice/x || exit'
    project.write("check.sh", f'{given}; echo "$@" $(uname -n); echo 5; exit "$6"')
    define(project, ". ./check.sh", "--api-key", "SECRET1", "--token={t}", "{password}", "{data}", "{status}")
    project.config["libraries"]["mine"]["placeholders"] = {"t": "SECRET2"}
    placeholders = {"password": "SECRET3", "data": "/home/alice/x", "status": [0, 3]}
    project.suite(["mine"], [{"placeholders": placeholders}], workload="command", test="demo")
    summary = project.measure()
    assert summary["status"].tolist() == ["ok", "crashed"] and "--api-key (hidden)" in summary["reason"].iloc[1]
    stored = project.stored().to_csv()
    assert "SECRET" not in stored and "alice" not in stored
    assert platform.node() == "localhost" or platform.node() not in summary["reason"].iloc[1].split()

    first = {planned.key for planned in make_plans(project.studies())[0].cases}
    project.suite(["mine"], [{"placeholders": placeholders | {"password": "other"}}], workload="command", test="demo")
    assert first.isdisjoint(planned.key for planned in make_plans(project.studies())[0].cases)


@pytest.mark.parametrize(
    ("placeholders", "message"),
    [
        ({"k": "SECRET1"}, "call it k_secret"),
        ({"k": 1, "password": ["first", "second"]}, "differ only in what is hid"),
    ],
)
def test_a_case_that_could_not_be_stored_clean_is_refused(project, placeholders, message):
    define(project, "true", "--api-key", "{k}")
    project.suite(["mine"], [{"placeholders": placeholders}], workload="command", test="demo")
    with pytest.raises(InputError, match=message):
        make_plans(project.studies())
