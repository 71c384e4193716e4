PYTHON ?= python3
BIN := .venv/bin
OPEN3D_LIBRARIES := libusb-1.0-0 libegl1 libgl1
CPU_TORCH := torch==2.13.0+cpu

.PHONY: demo test lint install

demo: install
	$(BIN)/scenemime run examples/room -o out/demo

test: install
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed
	@if command -v apt-get >/dev/null && ! $(BIN)/python -c 'import open3d' 2>/dev/null; then \
		echo "Open3D needs the system libraries $(OPEN3D_LIBRARIES)"; \
		[ "$$(id -u)" = 0 ] || sudo=sudo; \
		$$sudo apt-get update -qq && $$sudo apt-get install -y -qq $(OPEN3D_LIBRARIES); \
	fi
	$(BIN)/scenemime doctor --fetch

# On Linux plain `torch` brings several GB of CUDA. Without a GPU take the CPU build, from pip's sources or PyTorch's.
.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! $(BIN)/python -c 'import torch' 2>/dev/null; then \
		echo "No GPU: installing the CPU build of torch"; \
		$(BIN)/pip install -q '$(CPU_TORCH)' 2>/dev/null || \
		$(BIN)/pip install -q '$(CPU_TORCH)' --index-url https://download.pytorch.org/whl/cpu; \
	fi
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
