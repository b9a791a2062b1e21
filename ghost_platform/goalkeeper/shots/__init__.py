"""What a keeper's position cost at each shot: the rows, the goal model, the values and their totals."""
