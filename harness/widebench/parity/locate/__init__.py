"""The first statement at which a port and its R original part.

1. R runs with every assignment, default and returned value noted, in the function and in its callees in the
   same package, with the earlier values that each one read. The port runs under a tracer of its local arrays.
2. Values are matched by their numbers: whole, transposed, as a row, column or element, across the turns of a
   loop, and for indices counted from 0.
3. From R's result the data flow is followed back, as far as values that the port has too.
4. R runs again up to 150 times, each time with one remaining value replaced by one of the port's. The
   earliest replacement that makes R give the most of the port's result is "confirmed".
5. One replacement cannot undo two faults, or one in every turn of a loop. So the first value of which the
   port has a look-alike is sought too. With neither, the first value of all is named, as uncertain.

Each side keeps at most 4 million numbers, and 200 runs of one statement. NumPy, SciPy and pandas are followed
only if the port is one of their functions.
"""
