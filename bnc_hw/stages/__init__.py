"""The optional stages before and after the table model. A folder holds all of one stage."""
