"""Names that release 0.1.0 offered here. They now live in ``widebench.runner``."""
