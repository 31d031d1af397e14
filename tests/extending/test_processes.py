import os
import subprocess
import sys

import pytest


def run(folder, script, *arguments):
    (folder / "main.py").write_text(script)
    environment = {**os.environ, "JITNEY_CACHE_DIR": str(folder / "cache"), "JITNEY_CACHE_MEGABYTES": "8"}
    command = [sys.executable, "-m", "jitney", "run", "main.py", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


CACHED = """
import sys
from numba import njit, types
from numba.extending import intrinsic

@intrinsic
def scaled(typingctx, x):
    def codegen(context, builder, sig, args):
        with builder.if_then(builder.icmp_signed("<", args[0], args[0].type(0))):
            context.call_conv.return_user_exc(builder, ValueError, (sys.argv[2],))
        return builder.mul(args[0], args[0].type(int(sys.argv[1])))
    return x(x), codegen

f = njit(lambda x: scaled(x))
try:
    print(f(2), end=" ")
    f(-1)
except ValueError as error:
    print(error, end="")
"""


def test_the_disk_cache_follows_the_code_and_its_objects(tmp_path):
    assert run(tmp_path, CACHED, "3", "one") == "6 one"
    assert any((tmp_path / "cache").iterdir())
    assert run(tmp_path, CACHED, "3", "two") == "6 two"
    assert run(tmp_path, CACHED, "4", "two") == "8 two"


PACKAGE = """
class Token:
    pass

def init():
    from numba import extending, types

    class TokenType(types.Type):
        pass

    extending.typeof_impl.register(Token)(lambda value, c: TokenType("token"))

    @extending.register_model(TokenType)
    class Model(extending.models.StructModel):
        def __init__(self, dmm, fe_type):
            super().__init__(dmm, fe_type, [])

    extending.unbox(TokenType)(lambda typ, obj, c: extending.NativeValue(c.context.get_constant_null(typ)))
    extending.overload(Token)(lambda: lambda: 7)
"""


@pytest.mark.parametrize("use", ["njit(lambda t: 7)(Token())", "njit(lambda: Token())()"])
def test_entry_points_load_when_they_are_needed(tmp_path, use):
    (tmp_path / "tokens.py").write_text(PACKAGE)
    (metadata := tmp_path / "tokens-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: tokens\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[numba_extensions]\ninit = tokens:init\n")
    assert run(tmp_path, f"from numba import njit\nfrom tokens import Token\nprint({use})") == "7\n"
