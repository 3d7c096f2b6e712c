"""Trains summaries/exampleRun anew, and takes out what names this computer. Run it from the repository's root."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RUN = Path("summaries/exampleRun")

if __name__ == "__main__":
    shutil.rmtree(RUN, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Half the usual rate, so that there is something to see in a comparison.
        config = Path(scratch, "config.yaml")
        config.write_text(Path("config/trainer_config.yaml").read_text().replace("rate: 1.0e-3", "rate: 5.0e-4"))
        command = [sys.executable, "-m", "mla_watch", "train", config, f"--run-id={RUN.name}", "--seed=1", "--practice"]
        subprocess.run(command, check=True)
    shutil.rmtree(RUN / "run_logs")
    shutil.rmtree(RUN / "mla_watch/best", ignore_errors=True)
    for path in [*RUN.glob("mla_watch/*.log"), *RUN.glob("*/*.pt"), *RUN.glob("*/*.onnx")]:
        path.unlink()
    for log in RUN.glob("*/events.*"):
        log.rename(log.with_name(".".join([*log.name.split(".")[:4], "host"])))
