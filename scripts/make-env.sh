#!/bin/sh
# Create the environment in the folder $1, or bring it up to date.
set -eu
env=$1
case $env in /*) ;; *) env=$PWD/$env ;; esac

install() {
    "$env/bin/python" -m pip install --quiet --editable ".[dev]"
    exit
}

if "$env/bin/python" -m pip --version >/dev/null 2>&1; then
    install
fi

for tool in micromamba mamba conda; do
    if command -v $tool >/dev/null 2>&1; then
        echo "Creating the environment with $tool. This happens once." >&2
        $tool env create --yes --quiet --prefix "$env" --file environment.yml >&2
        exit
    fi
done

for python in python3.13 python3.12 python3.14 python3 python; do
    if $python -c 'import sys; sys.exit(sys.version_info < (3, 12))' >/dev/null 2>&1; then
        echo "Creating the environment with $python. This happens once." >&2
        $python -m venv "$env"
        install
    fi
done

echo "bothways needs Python 3.12 or newer, or micromamba, mamba or conda: install one and try again." >&2
exit 1
