#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the autograder's image.
set -euo pipefail
home=${AUTOGRADER:-/autograder}
cd "$home/source"
chmod go= . # it holds the secret and the hidden tests

export DEBIAN_FRONTEND=noninteractive
apt-get update -q
apt-get install -q -y --no-install-recommends ca-certificates libseccomp2 python3-pip

# The image's Python is too old for the course, and Gradescope needs it left as it is. So another
# is installed from conda-forge, by the conda project's rattler, and is kept off the PATH.
installer=$(mktemp -d)
trap 'rm -rf "$installer"' EXIT
python3 -m pip install --no-cache-dir --only-binary :all: --target "$installer" 'py-rattler<0.31'
PYTHONPATH=$installer python3 fetch_python.py "$(cat python-version)" "$home/python"

python=$home/python/bin/python
"$python" -m pip install --no-cache-dir -r library/requirements.txt ./library
# A fault should show now, and Matplotlib should not have to list its fonts for each submission.
"$python" -I -c 'import matplotlib.pyplot, pyseccomp, course_lib.teaching.gradescope.grading'
# The sandbox for where there is no Landlock.
"$python" -I -c 'import sys; from course_lib.teaching.grading.sandbox import jail
jail.prepare(sys.argv[1])' "$home"
