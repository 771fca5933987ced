PYTHON ?= python3
VENV ?= .venv
RUN = $(VENV)/bin/python

.PHONY: run test lab refresh remake

run: $(VENV)/installed  ## execute the course headless, into out/
	$(RUN) scripts/course.py run

test: $(VENV)/installed  ## ruff, mypy, the tests and the notebooks
	$(RUN) scripts/check.py

lab: $(VENV)/installed  ## open the course at lesson 1
	$(RUN) -m jupyterlab notebooks --LabApp.default_url=/lab/tree/01_start_here.ipynb

refresh: $(VENV)/installed  ## rewrite the notebooks' committed outputs, and figures/
	$(RUN) scripts/course.py refresh

remake: $(VENV)/installed  ## after new weights: the confidence of models, the tables that rest on them, and the notebooks
	$(RUN) scripts/remake.py

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(RUN) scripts/install.py
	touch $@
