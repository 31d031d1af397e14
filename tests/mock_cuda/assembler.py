"""NVIDIA's toolkit, where it is installed."""

import os
import shutil
import subprocess
from pathlib import Path

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
PTXAS = shutil.which("ptxas") or shutil.which("ptxas", path=TOOLKIT / "bin")


def assemble(ptx, architecture, *options):
    """What `ptxas` complains of. Empty if it is content, or absent."""
    if not PTXAS:
        return ""
    command = [PTXAS, f"--gpu-name={architecture}", "--warning-as-error", *options, "-o", os.devnull, "-"]
    done = subprocess.run(command, input=ptx, capture_output=True, text=True)
    return (done.stderr or "ptxas failed") if done.returncode else ""
