"""The parts of the keeper model, and how they are fitted."""
