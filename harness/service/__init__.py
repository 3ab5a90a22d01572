"""One party of a deployment, as a long-running service. docs/ledger.md states the protocol that it follows."""
