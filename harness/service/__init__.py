"""One party of a deployment, as a long-running service. docs/reference/ledger.md states its protocol."""
