#!/usr/bin/env bash
# Runs the tests, real trainer included, on Windows Python under Wine. Arguments go to pytest.
# The trainer starts slowly there, so with --slow it takes up to an hour; `-m "not trainer"` takes minutes.
# Needs wine, wine64, micromamba and uv. Wine is not Windows: it cannot send Ctrl+C or close a console.
set -euo pipefail
cd "$(dirname "$0")/.."
work="${WINE_WORK:-${XDG_CACHE_HOME:-$HOME/.cache}/mla-watch-wine}"
export WINEPREFIX="$work/prefix" WINEDEBUG=-all KMP_AFFINITY=disabled WINEDLLOVERRIDES='ucrtbase=n,b;winedbg.exe=d'
# Without cached bytecode, PyTorch takes minutes to load under Wine.
unset PYTHONDONTWRITEBYTECODE

make_python() {
    local home="$work/$1"
    shift
    if [ ! -e "$home/python.exe" ]; then
        micromamba create --quiet --yes --prefix "$home" --platform win-64 --channel conda-forge python=3.10
        rm -rf "${home:?}/lib" # It would shadow Lib.
    fi
    uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.10.12 \
        --target "$home/Lib/site-packages" "$@"
}

make_python trainer --requirement mla_watch/launch/install/pins.txt --override mla_watch/launch/install/overrides.txt
# Newer numpy and pydantic call system functions that Wine 8 lacks.
make_python watcher --reinstall-package mla-watch --group dev --extra notify --extra sweep \
    --requirement pyproject.toml . "numpy<2" "pydantic==2.6.4"
# Dask waits for ever for two equal readings of the clock. Windows' ticks 64 times a second, and Wine's far more often.
echo 'import time; time.time = lambda read=time.time: read() * 64 // 1 / 64' >"$work/watcher/Lib/site-packages/clock.pth"
wine winecfg -v win10

MLA_WATCH_TRAINER="$(winepath --windows "$work/trainer/python.exe")"
export MLA_WATCH_TRAINER
# Through a pipe: Wine cannot hand Python a redirected file.
wine "$work/watcher/python.exe" -m pytest --timeout=900 "$@" </dev/null 2>&1 | cat
