"""What a turn shows: what its tools can do, what its calls did and what its reply says."""
