"""The serial core that is built for a capacity, and holds its model in writable RAM.

`program` turns any model into the words of three memories, `sizes` gives those a capacity, and `image`
packs them into the file that the `loader` takes. The other circuits run them: `binner`, `tables`, `argmin`.
A stage before the tables adds its own memories to the image, in `stage_ram`. `spec` is all that the rest of
the package sees.
"""
