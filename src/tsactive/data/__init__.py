"""Series in memory, their scaling, and the files that they come from."""
