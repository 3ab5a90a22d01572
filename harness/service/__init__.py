"""One party of a deployment, as a long-running service. docs/deployment.md states the protocol that it follows."""
