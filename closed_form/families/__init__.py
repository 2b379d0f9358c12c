"""For each family: how its data are read and validated, and the ClosedForm that joins its parts."""
