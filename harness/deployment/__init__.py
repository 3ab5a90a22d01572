"""Everything around the parties: provisioning, containers, emulated meters and the owner's viewer."""
