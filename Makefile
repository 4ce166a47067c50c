.PHONY: demo test test-release lint faults fuzz bench bench-evidence crds reference install

# KEEP=1 leaves the cluster running.
demo:
	@hack/demo

# Only a KUBECONFIG on make's command line is used, never one from the environment.
test:
	@hack/test $(if $(filter command line,$(origin KUBECONFIG)),--kubeconfig '$(KUBECONFIG)')

test-release:
	@hack/test-release

lint:
	@hack/lint

# SEED repeats a run, and COUNT sets its length.
faults:
	@hack/faults

# TARGETS picks some, and MINUTES is the time for each.
fuzz:
	@hack/fuzz $(TARGETS)

# PARTS picks from tasks, history and pods.
bench:
	@hack/bench $(PARTS)

# LOGS names real logs to measure on.
bench-evidence:
	@hack/bench-evidence $(LOGS)

# Writes the CRD manifests from the Rust types.
crds:
	@bash -c 'source hack/common.sh && FORGEYARD_WRITE_CRDS=1 cargo test --workspace --lib the_committed_manifests'

# Writes docs/reference from those types, the chart's values and the command's help.
reference:
	@bash -c 'source hack/common.sh && FORGEYARD_WRITE_REFERENCE=1 cargo test --workspace --bins the_reference'

# Installs `forgeyard`, which also works as `kubectl forgeyard`.
install:
	cargo install --locked --path cli
	ln -sf forgeyard "$${CARGO_INSTALL_ROOT:-$${CARGO_HOME:-$$HOME/.cargo}}/bin/kubectl-forgeyard"
