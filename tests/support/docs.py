import re
import shlex

from .logs import ROOT


def commands_in(text):
    """The arguments of each `mla-watch` command in the text's shell blocks."""
    blocks = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", " ")
    return [shlex.split(line, comments=True)[1:] for line in blocks.splitlines() if line.startswith("mla-watch ")]


def readme_commands(heading):
    return commands_in((ROOT / "README.md").read_text(encoding="utf-8").split(heading)[1].split("\n## ")[0])
