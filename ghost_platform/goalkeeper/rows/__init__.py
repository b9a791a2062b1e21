"""From a match to one row per keeper and frame: his position, its exclusion and the features."""
