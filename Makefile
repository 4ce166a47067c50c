.PHONY: demo test lint bench-evidence crds install

# KEEP=1 leaves the cluster running.
demo:
	@hack/demo

# Only a KUBECONFIG on make's command line is used, never one from the environment.
test:
	@hack/test $(if $(filter command line,$(origin KUBECONFIG)),--kubeconfig '$(KUBECONFIG)')

lint:
	@hack/lint

# LOGS names real logs to measure on.
bench-evidence:
	@hack/bench-evidence $(LOGS)

# Writes the CRD manifests from the Rust types.
crds:
	@bash -c 'source hack/common.sh && FORGEYARD_WRITE_CRDS=1 cargo test --workspace --lib the_committed_manifests'

# Installs `forgeyard`, which also works as `kubectl forgeyard`.
install:
	cargo install --locked --path cli
	ln -sf forgeyard "$${CARGO_INSTALL_ROOT:-$${CARGO_HOME:-$$HOME/.cargo}}/bin/kubectl-forgeyard"
