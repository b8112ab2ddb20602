#!/usr/bin/env bash
# Sets up ROS 2 and builds the workspace into install/. Uses Jazzy where it is installed, and wheels elsewhere.
set -eo pipefail
cd "$(dirname "$0")/.."
jazzy=/opt/ros/jazzy/setup.bash
venv=$PWD/.venv-ros
# The extras of pyproject.toml. With all of them, `weld` can do after ros/env.sh whatever it could before.
export ROS_EXTRAS=${ROS_EXTRAS:-all}

if [[ ! -f $jazzy && $(uname -m) != x86_64 ]]; then
    echo "ROS 2 wheels exist for x86-64 only: install Jazzy from apt, then run this again." >&2
    exit 1
fi
python=python3
[[ -f $jazzy ]] && python=/usr/bin/python3
headers='import ensurepip, os, sysconfig; assert os.path.exists(sysconfig.get_path("include") + "/Python.h")'
if ! { command -v cmake && command -v g++ && $python -c "$headers"; } >/dev/null 2>&1; then
    sudo=$([[ $EUID == 0 ]] || echo sudo)
    $sudo apt-get update
    $sudo apt-get install -y cmake g++ python3-dev python3-venv
fi

wanted=$(cat pyproject.toml ros/wheels.txt ros/setup.sh - <<<"$ROS_EXTRAS" | sha256sum)
if [[ $(cat "$venv/installed" 2>/dev/null) != "$wanted" ]]; then
    $python -m venv $([[ -f $jazzy ]] && echo --system-site-packages) "$venv"
    $python - >"$venv/requirements.txt" <<'PY'
import os, pathlib, tomllib
project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
def needs(extras):
    for extra in extras.split(","):
        for each in project["optional-dependencies"][extra]:
            yield from needs(each[len("weld["):-1]) if each.startswith("weld[") else [each]
print(*project["dependencies"], *needs(os.environ["ROS_EXTRAS"]), "pytest", "pytest-xdist", "setuptools<80", sep="\n")
print(*(f"colcon-{name}" for name in "core ros cmake python-setup-py recursive-crawl bash package-selection output".split()), sep="\n")
PY
    if [[ -f $jazzy ]]; then
        # Jazzy's own extensions are built against NumPy 1.26.
        "$venv/bin/python" -m pip install --quiet -r "$venv/requirements.txt" 'numpy<2'
    else
        "$venv/bin/python" -m pip install --quiet -r "$venv/requirements.txt" empy lark-parser catkin-pkg
        "$venv/bin/python" -m pip install --quiet --no-deps --require-hashes -r ros/wheels.txt
        # The wheels' CMake files name the include folders of the machine that built them.
        include=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
        numpy=$("$venv/bin/python" -c 'import numpy; print(numpy.get_include())')
        { grep -rlZ --include='*.cmake' /opt/python/ "$venv/share" || true; } |
            xargs -0r sed -i -E "s|/opt/python/[^;\"]*/numpy/_?core/include|$numpy|g; s|/opt/python/[^;\"]*/include/python[0-9.]+|$include|g"
    fi
    echo "$wanted" >"$venv/installed"
fi

export PATH=$venv/bin:$PATH
packages=(src)
options=(-DCMAKE_BUILD_TYPE=Release -DPython3_EXECUTABLE="$venv/bin/python" -Wno-dev --no-warn-unused-cli)
if [[ -f $jazzy ]]; then
    source $jazzy
else
    export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
    packages+=(ros/standins)
    options+=(-DCMAKE_PROJECT_INCLUDE="$PWD/ros/python_only.cmake")
fi
python -m colcon build --merge-install --base-paths "${packages[@]}" --cmake-args "${options[@]}"
