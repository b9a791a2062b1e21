"""StatsBomb's event data, whose shots and 360 frames are snapshots of where the players stood."""
