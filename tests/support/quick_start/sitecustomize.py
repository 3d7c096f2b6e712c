"""Every Python that a test starts runs this first. It spares the trainer work that has no bearing on any result.

That is about half of a short launch. The test of the README's command runs without it.
"""

import atexit
import gc
import sys
from importlib.machinery import ModuleSpec

# Importing PyTorch makes a million objects that all stay, and Python would search them for garbage again and again.
gc.set_threshold(200_000, 50, 100)
atexit.register(gc.freeze)


class WithoutCompiler:
    """PyTorch's optimizers import its whole compiler, only to opt out of it. ML-Agents never compiles."""

    def find_spec(self, name, path=None, target=None):
        # Only in the release that `setup` builds, where it is known that no more of it is used.
        if name == "torch._dynamo" and sys.modules["torch"].__version__.startswith("2.8."):
            return ModuleSpec(name, self)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.disable = lambda function, *arguments, **keywords: function
        module.graph_break = lambda: None


sys.meta_path.insert(0, WithoutCompiler())
