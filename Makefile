SHELL := /bin/bash
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS ?= dev
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint setup ros replay test-ros

demo: setup
	rm -rf out/demo
	$(BIN)/weld simulate lap --out out/demo/lap --seed 7 --steel stick --diameter 219.1 --flaws crack,porosity,undercut,excess,underfill
	$(BIN)/weld inspect out/demo/lap/bag --wall 8 --weld DEMO-1 --out out/demo/reports
	@echo "To use weld yourself, first run:  source $(VENV)/bin/activate"

test: setup
	$(BIN)/python -c 'import open3d' || { $(SUDO) apt-get update && $(SUDO) apt-get install -y libegl1 libgl1 libidn2-0 libusb-1.0-0; }
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ros:
	bash ros/setup.sh

# Make hands BAG, OUT and WALL on in the environment, where no shell reads them as code.
replay:
	@test -n "$$BAG" -a -n "$$OUT" || { echo "usage: make replay BAG=... OUT=... [WALL=...]" >&2; exit 2; }
	@test -f install/local_setup.bash || { echo "run make ros first" >&2; exit 2; }
	@source ros/env.sh && weld launch replay rviz:=false one_process:=true "bag:=$$BAG" "out:=$$OUT" "wall:=$$WALL" "standard:=$$STANDARD"

# A lap in real time needs both cores to itself.
test-ros: ros
	source ros/env.sh && python -m pytest test/ros -m "not real_time" --numprocesses 2
	source ros/env.sh && python -m pytest test/ros -m real_time

setup: $(VENV)/installed-$(EXTRAS)

$(BIN)/python:
	python3 -c 'import ensurepip' || { $(SUDO) apt-get update && $(SUDO) apt-get install -y python3-venv; }
	python3 -c 'import sys; sys.exit(sys.version_info < (3, 11) and "weld needs Python 3.11 or newer")'
	python3 -m venv $(VENV)

$(VENV)/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
