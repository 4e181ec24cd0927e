# Each target installs what it needs: Debian packages, with sudo unless you are root, and Python ones in .venv.
PYTHON ?= python3
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
BIN := .venv/bin
PACKAGES := agi ami_bridge asterisk_conf callwheel engine
STORM := -m tests.chaos --calls $(or $(CALLS),20000) --seed $(or $(SEED),1)

# $(call need,TEST,PACKAGES) installs the packages unless the shell test passes.
need = @{ $(1); } >/dev/null 2>&1 || { $(SUDO) apt-get update -qq && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(2); }

.PHONY: lab test test-all lint bench chaos containers postgres faketime unpacker testing-tools asterisks

lab: $(BIN)/callwheel unpacker
	$(BIN)/callwheel lab --demo --calls 40

test: CHOSEN = -m 'not thorough'
test test-all:
	$(MAKE) --no-print-directory -j 2 lint asterisks
	$(BIN)/python -m compileall -q $(PACKAGES)
	$(BIN)/pytest -n 4 -q $(CHOSEN)

asterisks: testing-tools $(BIN)/pytest
	$(BIN)/python -c 'from callwheel.lab.install import unpack; unpack("22"); unpack("16")'

# apt runs once at a time, so these come after anything that the virtual environment needs.
testing-tools: | $(BIN)/pip
	$(MAKE) --no-print-directory -j 1 unpacker postgres faketime
	$(call need,command -v openssl && command -v chromium,openssl chromium)

lint: $(BIN)/pytest
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(BIN)/pytest unpacker
	$(call need,command -v sipp && command -v chromium,sip-tester chromium)
	$(BIN)/python -m compileall -q $(PACKAGES)
	$(BIN)/python -m bench $(PATHS)

chaos: $(BIN)/pytest unpacker postgres faketime
	$(call need,command -v ip,iproute2)
	$(BIN)/python $(STORM) faults
	$(BIN)/python $(STORM) memory
	$(SUDO) unshare -n $(BIN)/python $(STORM) cluster

containers: $(BIN)/callwheel $(BIN)/compose unpacker
	$(call need,command -v buildah && command -v nft && command -v ip,buildah nftables iproute2)
	$(SUDO) $(BIN)/python docker/without_docker.py $(BIN)/compose

# Compose 2 or later, which Debian packages from 13 on. Only its `config` is used.
$(BIN)/compose: | $(BIN)/pip
	@if docker compose version >/dev/null 2>&1; then found="docker compose"; \
	elif command -v micromamba >/dev/null; then \
		micromamba create -qy -p $(CURDIR)/.venv/compose -c conda-forge docker-compose && found=$(CURDIR)/.venv/compose/bin/docker-compose; \
	else $(SUDO) apt-get install -y -qq --no-install-recommends docker-compose && \
		{ docker-compose version --short | grep -qv '^1\.' || { echo "Compose 2 or later is needed"; false; }; } && found=docker-compose; fi && \
	printf '#!/bin/sh\nexec %s "$$@"\n' "$$found" > $@ && chmod +x $@

postgres:
	$(call need,ls /usr/lib/postgresql/*/bin/initdb,postgresql)

faketime:
	$(call need,ls /usr/lib/*/faketime/libfaketimeMT.so.1,libfaketime)

unpacker:
	$(call need,command -v mmdebstrap && test -e /usr/share/keyrings/debian-archive-keyring.gpg,mmdebstrap debian-archive-keyring)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: name it with PYTHON=")'
	$(call need,$(PYTHON) -c 'import ensurepip',$(shell $(PYTHON) -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])'))
	$(PYTHON) -m venv .venv

$(BIN)/callwheel: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

$(BIN)/pytest: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@touch $(BIN)/callwheel $@
