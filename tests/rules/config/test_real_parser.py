"""The real trainer's parser accepts and refuses what `lint` says it does."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from mla_watch.launch.lint.config import lint_file
from tests.rules.config.configs import BEHAVIORS, CURRICULUM, FULL, GOOD, MISTAKES, OLD, SAMPLERS, lint
from tests.support import cli
from tests.support.logs import ROOT, SHARED, needs_shared_runs

pytestmark = pytest.mark.trainer

PARSE_EACH = """
import json, sys
from mlagents.trainers import learn, settings
def accepts(path):
    settings.TrainerSettings.default_override = None
    try:
        return bool(learn.parse_command_line([path]))
    except Exception:
        return False
print(json.dumps([accepts(path) for path in json.load(sys.stdin)]))
"""


def accepted(real_trainer, paths):
    command = [real_trainer.python, "-c", PARSE_EACH]
    done = subprocess.run(command, input=json.dumps(list(map(str, paths))), capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def printed_fix(text):
    """The YAML that the one finding on this config offers to paste."""
    (finding,) = lint(text)
    return re.findall(r"`(\w+: [^`]+)`", finding.fix)[-1] + "\n"


def under(name, text):
    return f"{name}:\n" + re.sub(r"(?m)^(?=.)", "  ", text)


def fixed_configs():
    """Configs into which a printed fix was pasted."""
    intervals = "environment_parameters:\n  mass:\n    sampler_type: multirangeuniform\n    sampler_parameters:\n      "
    signals = BEHAVIORS + "    reward_signals:\n      rnd: {strength: 0.01}\n"
    recurrent = GOOD.replace("    max_steps", "      use_recurrent: true\n    max_steps")
    fixed = [
        BEHAVIORS + printed_fix(BEHAVIORS + under("curriculum", CURRICULUM)),
        BEHAVIORS + printed_fix(GOOD + under("curriculum", CURRICULUM) + under("parameter_randomization", SAMPLERS)),
        BEHAVIORS + printed_fix(CURRICULUM),
        BEHAVIORS + printed_fix(SAMPLERS),
        BEHAVIORS + intervals + printed_fix(BEHAVIORS + intervals + "intervals: [10, 7]\n"),
        signals + "      " + printed_fix(signals),
        recurrent.replace("use_recurrent: true\n", printed_fix(recurrent)),
        FULL,
    ]
    assert set(yaml.safe_load(fixed[1])["environment_parameters"]) == {"size", "reach", "mass"}
    assert [text for text in fixed if lint(text)] == []
    return fixed


def test_the_parser_agrees_on_each_mistake_and_accepts_each_printed_fix(real_trainer):
    # One test, as the trainer takes seconds to import.
    shipped = [path.read_text(encoding="utf-8") for path in (ROOT / "config").glob("*.yaml")]
    expected = {mistake.config: mistake.is_accepted for mistake in MISTAKES}
    expected |= dict.fromkeys([*shipped, *fixed_configs()], True)
    paths = [Path(f"{index}.yaml") for index in range(len(expected))]
    for path, text in zip(paths, expected, strict=True):
        path.write_text(text, encoding="utf-8")
    assert dict(zip(expected, accepted(real_trainer, paths), strict=True)) == expected


def test_the_upgrade_command_works(real_trainer):
    assert "Add `use_recurrent: false`" in lint(OLD.replace("  use_recurrent: false\n", ""))[0].fix
    (finding,) = lint(OLD)
    subprocess.run([real_trainer.python, "-c", finding.fix.split('"')[1], "c.yaml", "new.yaml"], check=True)
    assert cli.run("lint", "new.yaml").code == 0


@pytest.mark.slow
@needs_shared_runs
def test_on_public_configs_it_blocks_none_that_the_trainer_accepts_and_explains_each_that_it_rejects(real_trainer):
    paths = sorted((SHARED / "runs").rglob("*.yaml"))
    verdicts = accepted(real_trainer, paths)
    assert 0 < sum(verdicts) < len(paths)
    for path, is_accepted in zip(paths, verdicts, strict=True):
        # The parser does not open demonstrations, which these configs came without.
        findings = [finding for finding in lint_file(path) if finding.rule != "config-demo-path"]
        blocks = any(finding.severity == "critical" for finding in findings)
        if is_accepted:
            assert not blocks, path
        else:
            assert blocks or any(finding.is_refused for finding in findings), path
