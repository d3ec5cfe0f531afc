"""The flood of one signed command through a mesh, with its faults. `flood.simulate` runs one."""
