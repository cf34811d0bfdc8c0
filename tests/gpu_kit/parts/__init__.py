"""The parts of the kit. Each function takes the kit, and adds checks and figures to its report."""
