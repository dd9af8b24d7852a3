"""The front end of a stream core: time steps in, features for the table core out."""
